/* What the Fortran modules call. Strings and communicators are converted here, so they need no Fortran run time. */
#include "api/guest.h"
#include "api/misuse.h"
#include "base/text.h"

#include <limits.h>
#include <papi_mpi_lib.h>
#include <pat_mpi_lib.h>
#include <string.h>

/* One more than a path may have, so that a longer one is still seen to be too long. */
struct path {
    char text[PATH_MAX + 1];
};

/* Text ends at a NUL or at its length, less trailing blanks. An array has no length, and gives -1. */
static size_t trimmed_length(const char *text, int length)
{
    size_t used = strnlen(text, length < 0 ? PATH_MAX : (size_t)length);
    while (used > 0 && text[used - 1] == ' ')
        used--;
    return used;
}

static struct path to_path(const char *text, int length)
{
    struct path path = {""};
    memcpy(path.text, text, min_size(trimmed_length(text, length), PATH_MAX));
    return path;
}

PUBLIC int pm_mpi_fortran_open(const char *path, int length)
{
    return pm_mpi_open(to_path(path, length).text);
}

PUBLIC int pm_mpi_fortran_open_comm(int comm, const char *path, int length)
{
    return pm_mpi_open_comm(mpi_is_running() ? MPI_Comm_f2c(comm) : MPI_COMM_NULL, to_path(path, length).text);
}

PUBLIC int pm_mpi_fortran_pat_open(const char *path, int length)
{
    return pat_mpi_initialise(to_path(path, length).text);
}

PUBLIC int pm_mpi_fortran_papi_open(const char *path, int length)
{
    return papi_mpi_initialise(to_path(path, length).text);
}
