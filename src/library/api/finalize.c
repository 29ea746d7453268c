#include "library/api/finalize.h"

#include "common/base/common.h"

#include <limits.h>
#include <mpi.h>

enum { KEYS_SEARCHED = 4096 };

static int own_key = MPI_KEYVAL_INVALID;
static void (*at_finalize)(void);

static int delete_attribute(MPI_Comm comm, int key, void *value, void *extra)
{
    (void)comm, (void)key, (void)value, (void)extra;
    at_finalize();
    return MPI_SUCCESS;
}

/* MPI_Finalize first deletes the attributes of MPI_COMM_SELF. */
void finalize_set_callback(void (*callback)(void))
{
    if (at_finalize)
        return;
    at_finalize = callback;
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, delete_attribute, &own_key, NULL);
    PMPI_Comm_set_attr(MPI_COMM_SELF, own_key, NULL);
}

static bool is_set(int key)
{
    void *value;
    int is_found = 0;
    return key != own_key && key != MPI_KEYVAL_INVALID &&
           PMPI_Comm_get_attr(MPI_COMM_SELF, key, &value, &is_found) == MPI_SUCCESS && is_found;
}

/* MPI can't list a communicator's attributes, so the keys near ours are tried. Open MPI counts keys up from the
 * predefined ones. MPICH counts in the low bits, and sets bit 30 after the first few keys. */
bool finalize_has_other_callbacks(void)
{
    static const int predefined[] = {MPI_TAG_UB, MPI_HOST,          MPI_IO,          MPI_WTIME_IS_GLOBAL,
                                     MPI_APPNUM, MPI_UNIVERSE_SIZE, MPI_LASTUSEDCODE};
    const unsigned first = (unsigned)own_key & ~(KEYS_SEARCHED - 1U), starts[] = {first, first ^ 1U << 30};
    MPI_Errhandler programs_handler;
    PMPI_Comm_get_errhandler(MPI_COMM_SELF, &programs_handler);
    PMPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    int found = 0;
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        for (unsigned key = starts[i]; key < starts[i] + KEYS_SEARCHED; key++) {
            bool is_programs = true;
            for (size_t j = 0; j < COUNT_OF(predefined); j++)
                is_programs &= (int)key != predefined[j];
            found += is_programs && is_set((int)key);
        }
    }
    PMPI_Comm_set_errhandler(MPI_COMM_SELF, programs_handler);
    PMPI_Errhandler_free(&programs_handler);
    return found > 0;
}
