/* Has no LAPACK of its own, and says so. Then it loads two plug-ins that have one each, with 32-bit and 64-bit
 * integers.
 *
 *     plugin_host now|lazy|deep PLUGIN_32 PLUGIN_64
 */
#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

extern void dgemm_(void) __attribute__((weak));
extern int MPI_Barrier(void *comm) __attribute__((weak));

static void use(const char *path, int flags, int is_wide)
{
    void (*factorise)(const void *order, double *matrix, void *pivots, void *info);
    void *plugin = dlopen(path, flags | RTLD_LOCAL);
    *(void **)&factorise = dlsym(plugin, "factorise");
    for (int round = 0; round < 2; round++) {
        double matrix[] = {1, 4, 7, 2, 5, 8, 3, 6, 10};
        int64_t wide[3] = {0}, order = 3, info = 0;
        int32_t narrow[6] = {0};
        factorise(&order, matrix, is_wide ? (void *)wide : narrow, &info);
        printf("pivots");
        for (int i = 0; i < 3; i++)
            printf(" %" PRId64, is_wide ? wide[i] : narrow[i]);
        printf("\n");
    }
    if (is_wide)
        dlclose(plugin);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 1;
    const int flags = !strcmp(argv[1], "now") ? RTLD_NOW : RTLD_LAZY | (strcmp(argv[1], "deep") ? 0 : RTLD_DEEPBIND);
    printf("present %d %d %d %d\n", dgemm_ != NULL, MPI_Barrier != NULL, dlsym(RTLD_DEFAULT, "dgetrf_") != NULL,
           dlsym(RTLD_DEFAULT, "MPI_Init") != NULL);
    for (int round = 0; round < 2; round++) {
        use(argv[2], flags, 0);
        use(argv[3], flags, 1);
    }
    return 0;
}
