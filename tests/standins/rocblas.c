/* rocBLAS's GEMM with the most arguments, which weighs each, and a caller for it. VERSION tells copies apart. */
#include "preload/wrapper.h"

#ifndef VERSION
#define VERSION 0
#endif

#define WEIGHED(n) (a##n * (n))
#define NUMBER(n) n

word rocblas_gemm_strided_batched_ex(WORDS_29(PARAMETER))
{
    const word terms[] = {WORDS_29(WEIGHED)};
    word sum = VERSION;
    for (size_t i = 0; i < COUNT_OF(terms); i++)
        sum += terms[i];
    return sum;
}

long use_gpu(void)
{
    return -(long)rocblas_gemm_strided_batched_ex(WORDS_29(NUMBER));
}
