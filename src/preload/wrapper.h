/* A wrapper needs no header of the library that it wraps. On 64-bit Linux every integer, handle and pointer travels in
 * one word, and CBLAS's two real numbers in registers of their own, so it passes those on as they came. */
#ifndef PRELOAD_WRAPPER_H
#define PRELOAD_WRAPPER_H

#include "base/common.h"

typedef uintptr_t word;

#define WORDS_1(f) f(1)
#define WORDS_2(f) WORDS_1(f), f(2)
#define WORDS_3(f) WORDS_2(f), f(3)
#define WORDS_4(f) WORDS_3(f), f(4)
#define WORDS_5(f) WORDS_4(f), f(5)
#define WORDS_6(f) WORDS_5(f), f(6)
#define WORDS_7(f) WORDS_6(f), f(7)
#define WORDS_8(f) WORDS_7(f), f(8)
#define WORDS_9(f) WORDS_8(f), f(9)
#define WORDS_10(f) WORDS_9(f), f(10)
#define WORDS_11(f) WORDS_10(f), f(11)
#define WORDS_12(f) WORDS_11(f), f(12)
#define WORDS_13(f) WORDS_12(f), f(13)
#define WORDS_14(f) WORDS_13(f), f(14)
#define WORDS_15(f) WORDS_14(f), f(15)
#define WORDS_16(f) WORDS_15(f), f(16)
#define WORDS_17(f) WORDS_16(f), f(17)
#define WORDS_18(f) WORDS_17(f), f(18)
#define WORDS_19(f) WORDS_18(f), f(19)
#define WORDS_20(f) WORDS_19(f), f(20)
#define WORDS_21(f) WORDS_20(f), f(21)
#define WORDS_22(f) WORDS_21(f), f(22)
#define WORDS_23(f) WORDS_22(f), f(23)
#define WORDS_24(f) WORDS_23(f), f(24)
#define WORDS_25(f) WORDS_24(f), f(25)
#define WORDS_26(f) WORDS_25(f), f(26)
#define WORDS_27(f) WORDS_26(f), f(27)
#define WORDS_28(f) WORDS_27(f), f(28)
#define WORDS_29(f) WORDS_28(f), f(29)

#define PARAMETER(n) word a##n
#define ARGUMENT(n) a##n
#define PARAMETERS(count) WORDS_##count(PARAMETER), double x, double y
#define CALL(function, count) ((word(*)(PARAMETERS(count)))(function))(WORDS_##count(ARGUMENT), x, y)

#endif
