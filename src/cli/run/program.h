/* What can be told about a program from its file. */
#ifndef CLI_RUN_PROGRAM_H
#define CLI_RUN_PROGRAM_H

enum program_kind {
    PROGRAM_OTHER,  /* a script, or one that may or may not come to use MPI */
    PROGRAM_MPI,    /* it calls MPI_Init in a shared library */
    PROGRAM_STATIC, /* nothing can be preloaded into it */
    PROGRAM_BROKEN, /* a script whose interpreter is missing */
    PROGRAM_MISSING
};

/* The name is looked for as a shell would. */
enum program_kind program_kind(const char *name);

#endif
