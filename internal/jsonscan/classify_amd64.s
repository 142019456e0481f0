//go:build !purego

#include "textflag.h"

// Indexed by a byte's low four bits, this gives the byte back only for JSON's white space.
DATA spaces<>+0(SB)/8, $0x0000000000000020
DATA spaces<>+8(SB)/8, $0x00000d00000a0900
GLOBL spaces<>(SB), RODATA|NOPTR, $16

#define SPLAT(c, x, y) MOVL $c, AX; VMOVD AX, x; VPBROADCASTB x, y

// MATCH stores a bit for each byte in which a and b agree.
#define MATCH(a, b, at) VPCMPEQB a, b, Y2; VPMOVMSKB Y2, AX; MOVL AX, at(DI)

#define HALF(from, to) \
	VMOVDQU from(SI), Y0; \
	MATCH(Y0, Y6, (to+0)); \
	MATCH(Y0, Y7, (to+8)); \
	VPOR    Y0, Y12, Y1; \
	MATCH(Y1, Y8, (to+16)); \
	MATCH(Y1, Y9, (to+24)); \
	MATCH(Y0, Y10, (to+32)); \
	MATCH(Y0, Y11, (to+40)); \
	VPSHUFB Y0, Y14, Y1; \
	MATCH(Y0, Y1, (to+48)); \
	VPMINUB Y0, Y13, Y1; \
	MATCH(Y0, Y1, (to+56))

// func classifyAVX2(dst []classes, data []byte)
TEXT ·classifyAVX2(SB), NOSPLIT, $0-48
	MOVQ  dst_base+0(FP), DI
	MOVQ  dst_len+8(FP), CX
	MOVQ  data_base+24(FP), SI
	TESTQ CX, CX
	JZ    done
	SPLAT(0x22, X6, Y6)
	SPLAT(0x5c, X7, Y7)
	SPLAT(0x7b, X8, Y8)
	SPLAT(0x7d, X9, Y9)
	SPLAT(0x3a, X10, Y10)
	SPLAT(0x2c, X11, Y11)
	SPLAT(0x20, X12, Y12)
	SPLAT(0x1f, X13, Y13)
	VBROADCASTI128 spaces<>(SB), Y14

block:
	HALF(0, 0)
	HALF(32, 4)
	ADDQ $64, SI
	ADDQ $64, DI
	DECQ CX
	JNZ  block
	VZEROUPPER

done:
	RET
