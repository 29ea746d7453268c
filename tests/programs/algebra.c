/* Calls BLAS and LAPACK by their C and Fortran names, and a GPU library's longest GEMM. It has no MPI. */
#include <cblas.h>
#include <dlfcn.h>
#include <lapack.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 40 };

int main(int argc, char **argv)
{
    static double a[N * N], c[N * N];
    static float small[N * N], product[N * N];
    for (int i = 0; i < N * N; i++)
        small[i] = (float)(a[i] = 1.0 / (1 + i % 37) + (i % (N + 1) == 0));
    for (int i = 0; i < 3; i++)
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, N, N, N, 1.5, a, N, a, N, 0.25, c, N);
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, N, N, N, 0.7F, small, N, small, N, 0.1F, product, N);
    lapack_int info, n = N;
    LAPACK_dpotrf("L", &n, c, &n, &info);
    printf("results %a %a %d\n", c[N * N - 1], (double)product[N + 2], (int)info);

    /* Each of these plug-ins has a GPU library of its own. */
    for (int i = 1; i < argc; i++) {
        long (*use_gpu)(void);
        *(void **)&use_gpu = dlsym(dlopen(argv[i], RTLD_NOW | RTLD_LOCAL), "use_gpu");
        printf("gpu %ld\n", use_gpu());
    }
    return EXIT_SUCCESS;
}
