/* Says how much stack a thread's first calls of MPI and BLAS take. */
#include <cblas.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum { STACK_BYTES = 1 << 18, PAINT = 0xA5 };

static _Alignas(4096) unsigned char stack[STACK_BYTES];

static void *multiply(void *unused)
{
    double a = 2, b = 3, c = 0;
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, 1, 1, 1, 1, &a, 1, &b, 1, 0, &c, 1);
    return unused;
}

static void *wait_for_nothing(void *unused)
{
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Wait(&request, MPI_STATUS_IGNORE); // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
    return unused;
}

static size_t stack_of(void *(*run)(void *))
{
    pthread_attr_t attributes;
    pthread_t thread;
    size_t untouched = 0;
    memset(stack, PAINT, sizeof stack);
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack, sizeof stack);
    pthread_create(&thread, &attributes, run, NULL);
    pthread_join(thread, NULL);
    while (stack[untouched] == PAINT)
        untouched++;
    return sizeof stack - untouched;
}

int main(int argc, char **argv)
{
    int level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &level);
    const size_t of_wait = stack_of(wait_for_nothing);
    printf("stack %zu %zu\n", of_wait, stack_of(multiply));
    return MPI_Finalize();
}
