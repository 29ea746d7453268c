/* A callback at the start of MPI_Finalize, which lets the library close a run that is still open. */
#ifndef LIBRARY_API_FINALIZE_H
#define LIBRARY_API_FINALIZE_H

#include <stdbool.h>

/* Has MPI_Finalize call `callback` while MPI still works. Only the first call has any effect. MPI runs such callbacks
 * in reverse order, so this one runs after any that the program sets later. */
void finalize_set_callback(void (*callback)(void));

/* For use inside the callback: whether a callback that the program set earlier has yet to run. */
bool finalize_has_other_callbacks(void);

#endif
