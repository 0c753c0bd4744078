#include "go_asm.h"
#include "textflag.h"

// func plainFloats(data unsafe.Pointer, length uintptr) bool
//
// Of the upper halves, the signed maximum shows +Inf and NaN, the unsigned maximum their negatives, and the signed
// minimum -0.
TEXT ·plainFloats(SB), NOSPLIT, $0-17
	MOVQ  data+0(FP), SI
	MOVQ  length+8(FP), DI
	ADDQ  SI, DI
	VPXOR Y0, Y0, Y0
	VPXOR Y1, Y1, Y1
	VPXOR Y2, Y2, Y2

floats:
	VMOVDQU (SI), Y3
	VMOVDQU 64(SI), Y4
	VSHUFPS $0xdd, 32(SI), Y3, Y3
	VSHUFPS $0xdd, 96(SI), Y4, Y4
	VPMAXSD Y3, Y0, Y0
	VPMAXUD Y3, Y1, Y1
	VPMINSD Y3, Y2, Y2
	VPMAXSD Y4, Y0, Y0
	VPMAXUD Y4, Y1, Y1
	VPMINSD Y4, Y2, Y2
	ADDQ    $128, SI
	CMPQ    SI, DI
	JB      floats

	VPCMPEQD Y3, Y3, Y3
	VPSLLD   $31, Y3, Y4 // 0x80000000
	VPSLLD   $20, Y3, Y5 // 0xfff00000
	VPXOR    Y4, Y5, Y6  // 0x7ff00000
	VPMINSD  Y6, Y0, Y0
	VPCMPEQD Y6, Y0, Y0
	VPMINUD  Y5, Y1, Y1
	VPCMPEQD Y5, Y1, Y1
	VPCMPEQD Y4, Y2, Y2
	VPOR     Y1, Y0, Y0
	VPOR     Y2, Y0, Y0
	VPTEST   Y0, Y0
	SETEQ    ret+16(FP)
	VZEROUPPER
	RET

// BEYOND leaves in out the words of in that lie outside a span.
#define BEYOND(in, low, width, out) \
	VPSUBQ   low, in, out  \
	VPAND    Y1, out, out  \
	VPCMPGTQ width, out, out

// func passesTests(data unsafe.Pointer, length, period uintptr, tests []vectorTest) bool
TEXT ·passesTests(SB), NOSPLIT, $0-49
	MOVQ  data+0(FP), AX
	MOVQ  length+8(FP), DI
	MOVQ  period+16(FP), DX
	MOVQ  tests_base+24(FP), BX
	MOVQ  tests_len+32(FP), CX
	ADDQ  AX, DI
	VPXOR Y0, Y0, Y0

test:
	VMOVDQU vectorTest_mask(BX), Y1
	VMOVDQU vectorTest_low(BX), Y2
	VMOVDQU vectorTest_width(BX), Y3
	MOVQ    vectorTest_offset(BX), SI
	ADDQ    AX, SI
	CMPQ    vectorTest_spans(BX), $1
	JE      oneSpan
	VMOVDQU vectorTest_otherLow(BX), Y4
	VMOVDQU vectorTest_otherWidth(BX), Y5

twoSpans:
	VMOVDQU (SI), Y6
	VMOVDQU (SI)(DX*1), Y7
	BEYOND(Y6, Y2, Y3, Y8)
	BEYOND(Y6, Y4, Y5, Y6)
	BEYOND(Y7, Y2, Y3, Y9)
	BEYOND(Y7, Y4, Y5, Y7)
	VPAND   Y8, Y6, Y6
	VPAND   Y9, Y7, Y7
	VPOR    Y6, Y0, Y0
	VPOR    Y7, Y0, Y0
	LEAQ    (SI)(DX*2), SI
	CMPQ    SI, DI
	JB      twoSpans
	JMP     next

oneSpan:
	VMOVDQU (SI), Y6
	VMOVDQU (SI)(DX*1), Y7
	BEYOND(Y6, Y2, Y3, Y6)
	BEYOND(Y7, Y2, Y3, Y7)
	VPOR    Y6, Y0, Y0
	VPOR    Y7, Y0, Y0
	LEAQ    (SI)(DX*2), SI
	CMPQ    SI, DI
	JB      oneSpan

next:
	ADDQ $vectorTest__size, BX
	DECQ CX
	JNZ  test

	VPTEST Y0, Y0
	SETEQ  ret+48(FP)
	VZEROUPPER
	RET
