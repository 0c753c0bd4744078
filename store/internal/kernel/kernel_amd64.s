#include "textflag.h"

// In every loop AX counts values up to CX. The loops that work in fours run once even when n is 0, which the size of a
// vector allows.

#define NEXT(label) \
	ADDQ $4, AX; \
	CMPQ AX, CX; \
	JLT  label

#define ARITHMETIC(operation) \
	XORQ AX, AX; \
loop: \
	VMOVUPD   (SI)(AX*8), Y0; \
	operation (DX)(AX*8), Y0, Y0; \
	VMOVUPD   Y0, (DI)(AX*8); \
	NEXT(loop); \
	VZEROUPPER

// COMPARE gathers four bits at a time in BX, and writes each word of the mask at DI when it is full or the last.
// The test compares Y0, of a, with Y1, of b, into Y0.
#define COMPARE(test) \
	VPXOR   Y0, Y0, Y0; \
	VMOVDQU Y0, (DI); \
	XORQ    AX, AX; \
word: \
	XORQ BX, BX; \
four: \
	VMOVUPD   (SI)(AX*8), Y0; \
	VMOVUPD   (DX)(AX*8), Y1; \
	test; \
	VMOVMSKPD Y0, R8; \
	SHRQ      $4, R8, BX; \
	ADDQ      $4, AX; \
	CMPQ      AX, CX; \
	JGE       last; \
	TESTQ     $63, AX; \
	JNZ       four; \
	MOVQ      BX, (DI); \
	ADDQ      $8, DI; \
	JMP       word; \
last: \
	MOVQ AX, CX; \
	NEGQ CX; \
	SHRQ CX, BX; \
	MOVQ BX, (DI); \
	VZEROUPPER

#define LESS VCMPPD $0x11, Y1, Y0, Y0
#define LESS_OR_EQUAL VCMPPD $0x12, Y1, Y0, Y0
#define EQUAL VCMPPD $0, Y1, Y0, Y0
#define NOT_EQUAL VCMPPD $0x0c, Y1, Y0, Y0
#define UNORDERED VCMPPD $3, Y1, Y0, Y0
#define LESS_INT VPCMPGTQ Y0, Y1, Y0
#define EQUAL_INT VPCMPEQQ Y0, Y1, Y0

TEXT ·addAVX2(SB), NOSPLIT, $0-32
	MOVQ dst+0(FP), DI
	MOVQ a+8(FP), SI
	MOVQ b+16(FP), DX
	MOVQ n+24(FP), CX
	ARITHMETIC(VADDPD)
	RET

TEXT ·subtractAVX2(SB), NOSPLIT, $0-32
	MOVQ dst+0(FP), DI
	MOVQ a+8(FP), SI
	MOVQ b+16(FP), DX
	MOVQ n+24(FP), CX
	ARITHMETIC(VSUBPD)
	RET

TEXT ·multiplyAVX2(SB), NOSPLIT, $0-32
	MOVQ dst+0(FP), DI
	MOVQ a+8(FP), SI
	MOVQ b+16(FP), DX
	MOVQ n+24(FP), CX
	ARITHMETIC(VMULPD)
	RET

TEXT ·divideAVX2(SB), NOSPLIT, $0-32
	MOVQ   dst+0(FP), DI
	MOVQ   a+8(FP), SI
	MOVQ   b+16(FP), DX
	MOVQ   n+24(FP), CX
	XORQ   AX, AX
	VXORPD Y3, Y3, Y3

loop:
	VMOVUPD (SI)(AX*8), Y0
	VMOVUPD (DX)(AX*8), Y1
	VDIVPD  Y1, Y0, Y0
	VCMPPD  $0, Y3, Y1, Y1 // all ones, which is a NaN, where b is zero
	VORPD   Y1, Y0, Y0
	VMOVUPD Y0, (DI)(AX*8)
	NEXT(loop)
	VZEROUPPER
	RET

TEXT ·multiplyAddAVX2(SB), NOSPLIT, $0-40
	MOVQ dst+0(FP), DI
	MOVQ a+8(FP), SI
	MOVQ b+16(FP), DX
	MOVQ c+24(FP), BX
	MOVQ n+32(FP), CX
	XORQ AX, AX

loop:
	VMOVUPD (SI)(AX*8), Y0
	VMULPD  (DX)(AX*8), Y0, Y0
	VADDPD  (BX)(AX*8), Y0, Y0
	VMOVUPD Y0, (DI)(AX*8)
	NEXT(loop)
	VZEROUPPER
	RET

TEXT ·sqrtAVX2(SB), NOSPLIT, $0-24
	MOVQ dst+0(FP), DI
	MOVQ a+8(FP), SI
	MOVQ n+16(FP), CX
	XORQ AX, AX

loop:
	VSQRTPD (SI)(AX*8), Y0
	VMOVUPD Y0, (DI)(AX*8)
	NEXT(loop)
	VZEROUPPER
	RET

TEXT ·lessAVX2(SB), NOSPLIT, $0-56
	MOVQ a+0(FP), SI
	MOVQ b+8(FP), DX
	MOVQ n+16(FP), CX
	LEAQ ret+24(FP), DI
	COMPARE(LESS)
	RET

TEXT ·lessOrEqualAVX2(SB), NOSPLIT, $0-56
	MOVQ a+0(FP), SI
	MOVQ b+8(FP), DX
	MOVQ n+16(FP), CX
	LEAQ ret+24(FP), DI
	COMPARE(LESS_OR_EQUAL)
	RET

TEXT ·equalAVX2(SB), NOSPLIT, $0-56
	MOVQ a+0(FP), SI
	MOVQ b+8(FP), DX
	MOVQ n+16(FP), CX
	LEAQ ret+24(FP), DI
	COMPARE(EQUAL)
	RET

TEXT ·notEqualAVX2(SB), NOSPLIT, $0-56
	MOVQ a+0(FP), SI
	MOVQ b+8(FP), DX
	MOVQ n+16(FP), CX
	LEAQ ret+24(FP), DI
	COMPARE(NOT_EQUAL)
	RET

TEXT ·unorderedAVX2(SB), NOSPLIT, $0-56
	MOVQ a+0(FP), SI
	MOVQ b+8(FP), DX
	MOVQ n+16(FP), CX
	LEAQ ret+24(FP), DI
	COMPARE(UNORDERED)
	RET

TEXT ·lessIntAVX2(SB), NOSPLIT, $0-56
	MOVQ a+0(FP), SI
	MOVQ b+8(FP), DX
	MOVQ n+16(FP), CX
	LEAQ ret+24(FP), DI
	COMPARE(LESS_INT)
	RET

TEXT ·equalIntAVX2(SB), NOSPLIT, $0-56
	MOVQ a+0(FP), SI
	MOVQ b+8(FP), DX
	MOVQ n+16(FP), CX
	LEAQ ret+24(FP), DI
	COMPARE(EQUAL_INT)
	RET

// The values after the first n are left alone, since they could overflow. A sum has overflowed if its sign differs
// from both of its terms'.
TEXT ·addIntAVX2(SB), NOSPLIT, $0-33
	MOVQ  dst+0(FP), DI
	MOVQ  a+8(FP), SI
	MOVQ  b+16(FP), DX
	MOVQ  n+24(FP), CX
	MOVQ  CX, R10
	ANDQ  $-4, CX
	XORQ  AX, AX
	VPXOR Y3, Y3, Y3
	TESTQ CX, CX
	JZ    rest

loop:
	VMOVDQU (SI)(AX*8), Y0
	VMOVDQU (DX)(AX*8), Y1
	VPADDQ  Y1, Y0, Y2
	VMOVDQU Y2, (DI)(AX*8)
	VPXOR   Y2, Y0, Y0
	VPXOR   Y2, Y1, Y1
	VPAND   Y1, Y0, Y0
	VPOR    Y0, Y3, Y3
	NEXT(loop)

rest:
	VMOVMSKPD Y3, BX
	VZEROUPPER

one:
	CMPQ  AX, R10
	JGE   done
	MOVQ  (SI)(AX*8), R8
	ADDQ  (DX)(AX*8), R8
	SETOS R9
	ORB   R9, BX
	MOVQ  R8, (DI)(AX*8)
	INCQ  AX
	JMP   one

done:
	TESTB BX, BX
	SETEQ ret+32(FP)
	RET

// Below 1<<52 a float holds an integer in its low bits, and the quotient of two cannot round up to a whole number. So
// the remainder is exactly a - floor(a/b)*b, and floats are divided four at a time.
TEXT ·remainderIntAVX2(SB), NOSPLIT, $0-33
	MOVQ         dst+0(FP), DI
	MOVQ         a+8(FP), SI
	MOVQ         b+16(FP), R11
	MOVQ         n+24(FP), R10
	MOVQ         R10, CX
	ANDQ         $-4, CX
	MOVQ         $0x4330000000000000, AX // 1<<52
	VMOVQ        AX, X5
	VPBROADCASTQ X5, Y5
	VPCMPEQQ     Y6, Y6, Y6              // -1
	VPXOR        Y4, Y4, Y4              // gathers the bits of a, b and b-1
	XORQ         AX, AX
	TESTQ        CX, CX
	JZ           rest

loop:
	VMOVDQU  (SI)(AX*8), Y0
	VMOVDQU  (R11)(AX*8), Y1
	VPADDQ   Y6, Y1, Y2
	VPOR     Y0, Y4, Y4
	VPOR     Y1, Y2, Y2
	VPOR     Y2, Y4, Y4
	VPOR     Y5, Y0, Y3
	VPOR     Y5, Y1, Y1
	VSUBPD   Y5, Y3, Y0
	VSUBPD   Y5, Y1, Y1
	VDIVPD   Y1, Y0, Y2
	VROUNDPD $9, Y2, Y2
	VMULPD   Y1, Y2, Y2
	VSUBPD   Y2, Y3, Y3
	VPXOR    Y5, Y3, Y3
	VMOVDQU  Y3, (DI)(AX*8)
	NEXT(loop)

rest:
	VPSRLQ $52, Y4, Y4
	VPTEST Y4, Y4
	VZEROUPPER
	JNZ    outside

one:
	CMPQ CX, R10
	JGE  done
	MOVQ (SI)(CX*8), AX
	MOVQ (R11)(CX*8), BX
	LEAQ -1(BX), DX
	ORQ  AX, DX
	ORQ  BX, DX
	SHRQ $52, DX
	JNZ  outside
	DIVQ BX
	MOVQ DX, (DI)(CX*8)
	INCQ CX
	JMP  one

done:
	MOVB $1, ret+32(FP)
	RET

outside:
	MOVB $0, ret+32(FP)
	RET

DATA steps<>+0(SB)/8, $0
DATA steps<>+8(SB)/8, $1
DATA steps<>+16(SB)/8, $2
DATA steps<>+24(SB)/8, $3
DATA steps<>+32(SB)/8, $4
GLOBL steps<>(SB), RODATA|NOPTR, $40

TEXT ·countAVX2(SB), NOSPLIT, $0-24
	MOVQ         dst+0(FP), DI
	MOVQ         first+8(FP), AX
	MOVQ         n+16(FP), CX
	VMOVQ        AX, X0
	VPBROADCASTQ X0, Y0
	VPADDQ       steps<>+0(SB), Y0, Y0
	VPBROADCASTQ steps<>+32(SB), Y1
	XORQ         AX, AX

loop:
	VMOVDQU Y0, (DI)(AX*8)
	VPADDQ  Y1, Y0, Y0
	NEXT(loop)
	VZEROUPPER
	RET

// Plain loads are as quick as a gather instruction, and much quicker on the processors whose microcode has slowed that.
TEXT ·loadAVX2(SB), NOSPLIT, $0-32
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ stride+16(FP), DX
	MOVQ n+24(FP), CX
	LEAQ (DX)(DX*2), BX

four:
	CMPQ    CX, $4
	JLT     one
	VMOVSD  (SI), X0
	VMOVHPD (SI)(DX*1), X0, X0
	VMOVSD  (SI)(DX*2), X1
	VMOVHPD (SI)(BX*1), X1, X1
	VINSERTF128 $1, X1, Y0, Y0
	VMOVUPD Y0, (DI)
	LEAQ    (SI)(DX*4), SI
	ADDQ    $32, DI
	SUBQ    $4, CX
	JMP     four

one:
	TESTQ CX, CX
	JZ    done
	MOVQ  (SI), AX
	MOVQ  AX, (DI)
	ADDQ  DX, SI
	ADDQ  $8, DI
	DECQ  CX
	JMP   one

done:
	VZEROUPPER
	RET

TEXT ·storeAVX2(SB), NOSPLIT, $0-32
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ stride+16(FP), DX
	MOVQ n+24(FP), CX
	LEAQ (DX)(DX*2), BX

four:
	CMPQ    CX, $4
	JLT     one
	VMOVUPD (SI), X0
	VMOVUPD 16(SI), X1
	VMOVSD  X0, (DI)
	VMOVHPD X0, (DI)(DX*1)
	VMOVSD  X1, (DI)(DX*2)
	VMOVHPD X1, (DI)(BX*1)
	LEAQ    (DI)(DX*4), DI
	ADDQ    $32, SI
	SUBQ    $4, CX
	JMP     four

one:
	TESTQ CX, CX
	JZ    done
	MOVQ  (SI), AX
	MOVQ  AX, (DI)
	ADDQ  DX, DI
	ADDQ  $8, SI
	DECQ  CX
	JMP   one

done:
	RET
