/* How the regions of waits, and of a program's own annotations, are told from others. */
#ifndef COMMON_TABLES_ANNOTATION_NAMES_H
#define COMMON_TABLES_ANNOTATION_NAMES_H

#include <stdbool.h>
#include <string.h>

#define VARIANT_KOKKOS "Kokkos"
#define VARIANT_KOKKOS_LAUNCH "Kokkos launch" /* a GPU kernel that Kokkos does not wait for */
#define VARIANT_NVTX "NVTX"
#define VARIANT_ROCTX "ROCTx"

/* A parallel region is first named by its address, as in "omp parallel at app+0x1a2b". The writer then looks that up.
 */
#define OPENMP_AT "omp parallel at "
#define OPENMP_IN "omp parallel in "

static inline bool variant_is_annotation(const char *variant)
{
    return strcmp(variant, VARIANT_KOKKOS) == 0 || strcmp(variant, VARIANT_KOKKOS_LAUNCH) == 0 ||
           strcmp(variant, VARIANT_NVTX) == 0 || strcmp(variant, VARIANT_ROCTX) == 0;
}

/* Whether a region is a blocking MPI call. The preload makes a region of each. */
static inline bool names_a_wait(const char *name, const char *variant)
{
    return strncmp(name, "MPI_", 4) == 0 && !variant_is_annotation(variant);
}

#endif
