/* Closes a run that is still open when the program calls MPI_Finalize. */
#ifndef LIBRARY_API_FINALIZE_H
#define LIBRARY_API_FINALIZE_H

#include <stdbool.h>

/* Has MPI_Finalize call the function while MPI still works. Only the first call has any effect. MPI runs such
 * callbacks last first, so this one comes after those that the program sets later. */
void finalize_call(void (*close_run)(void));

/* Within that function: whether a callback that the program set earlier has yet to run. */
bool finalize_has_other_callbacks(void);

#endif
