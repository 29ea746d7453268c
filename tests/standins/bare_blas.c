/* A BLAS whose work is in a kernel of its own. It is built without unwind tables, as OpenBLAS's hand-written kernels
 * are. */
void cblas_dgemm(void);

__attribute__((noinline)) static void multiply_block(void)
{
    for (volatile int i = 0; i < 1000000; i++)
        continue;
}

void cblas_dgemm(void)
{
    multiply_block();
    __asm__ volatile("");
}
