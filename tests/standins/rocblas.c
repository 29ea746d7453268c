/* rocBLAS's GEMM with the most arguments, which weighs each, and a caller for it. VERSION tells copies apart. */
#include <stddef.h>

#ifndef VERSION
#define VERSION 0
#endif

#define TEN(f, tens)                                                                                                   \
    f(tens##0), f(tens##1), f(tens##2), f(tens##3), f(tens##4), f(tens##5), f(tens##6), f(tens##7), f(tens##8),        \
        f(tens##9)
#define ALL(f) f(1), f(2), f(3), f(4), f(5), f(6), f(7), f(8), f(9), TEN(f, 1), TEN(f, 2)
#define PARAMETER(n) long a##n
#define WEIGHED(n) (a##n * (n))
#define NUMBER(n) n

long rocblas_gemm_strided_batched_ex(ALL(PARAMETER))
{
    const long terms[] = {ALL(WEIGHED)};
    long sum = VERSION;
    for (size_t i = 0; i < sizeof terms / sizeof *terms; i++)
        sum += terms[i];
    return sum;
}

long use_gpu(void)
{
    return -rocblas_gemm_strided_batched_ex(ALL(NUMBER));
}
