/* OpenMP parallel regions of known power. The first shares more variables than fit in registers, and has a BLAS call
 * and another parallel region inside it. */
#include "power_levels.h"

#include <cblas.h>
#include <omp.h>

__attribute__((noinline)) static void nested(void)
{
#pragma omp parallel num_threads(1)
    usleep(600000);
}

__attribute__((noinline)) static void dear(int one)
{
    int a = one, b = one, c = one, d = one, e = one, f = one, g = one, h = one;
    double product = 0;
    log_level(3, 1);
#pragma omp parallel num_threads(2) /* the dear region */
    {
        nested();
        if (omp_get_thread_num() == 0) {
            a += 1, b += 2, c += 3, d += 4, e += 5, f += 6, g += 7, h += 8;
            cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, 1, 1, 1, 1, &(double){2}, 1, &(double){3}, 1, 0,
                        &product, 1);
        }
    }
    log_level(3, 0);
    printf("shared %d %d %d %d %d %d %d %d %g\n", a, b, c, d, e, f, g, h, product);
}

__attribute__((noinline)) static void cheap(void)
{
#pragma omp parallel for num_threads(2) schedule(dynamic)
    for (int i = 0; i < 3; i++)
        if (i == 2)
            draw(2, 2);
}

int main(int argc, char **argv)
{
    (void)argv;
    dear(argc);
    cheap();
    return EXIT_SUCCESS;
}
