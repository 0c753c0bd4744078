#include "textflag.h"

// func Prefetch(a, b Row)
TEXT ·Prefetch(SB), NOSPLIT, $0-16
	MOVQ       a_p+0(FP), AX
	MOVQ       b_p+8(FP), BX
	PREFETCHT0 (AX)
	PREFETCHT0 (BX)
	RET
