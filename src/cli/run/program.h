/* Tells from a program's file how it can be measured. */
#ifndef CLI_RUN_PROGRAM_H
#define CLI_RUN_PROGRAM_H

enum program_kind {
    PROGRAM_OTHER,  /* a script, or a program that may or may not load MPI later */
    PROGRAM_MPI,    /* it imports MPI_Init from a shared library */
    PROGRAM_STATIC, /* statically linked, so nothing can be preloaded */
    PROGRAM_BROKEN, /* a script whose interpreter is missing */
    PROGRAM_MISSING
};

/* `name` is looked up on the PATH, as a shell would. A file that can't be read is PROGRAM_OTHER. */
enum program_kind program_kind(const char *name);

#endif
