#include "textflag.h"

// func prefetchPair(a, b unsafe.Pointer, offset uintptr)
TEXT ·prefetchPair(SB), NOSPLIT, $0-24
	MOVQ       a+0(FP), AX
	MOVQ       b+8(FP), BX
	MOVQ       offset+16(FP), CX
	PREFETCHT0 (AX)
	PREFETCHT0 (BX)
	PREFETCHT0 (AX)(CX*1)
	PREFETCHT0 (BX)(CX*1)
	RET

// func prefetchRange(data unsafe.Pointer, length uintptr)
TEXT ·prefetchRange(SB), NOSPLIT, $0-16
	MOVQ data+0(FP), SI
	MOVQ length+8(FP), DI
	ADDQ SI, DI

line:
	PREFETCHT0 (SI)
	ADDQ       $64, SI
	CMPQ       SI, DI
	JB         line
	RET
