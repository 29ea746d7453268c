/* What the processes of a launched job say to their node's run. Each request has a connection of its own, so that a
 * program holds none of our descriptors. Any answer may follow RUN_TEXT and RUN_BUSY. */
#ifndef COMMON_PROTOCOL_NODE_MONITOR_MESSAGES_H
#define COMMON_PROTOCOL_NODE_MONITOR_MESSAGES_H

#include "common/protocol/connection.h"
#include "common/protocol/messages.h"
#include "common/settings/job_identity.h"
#include "common/tables/placement.h"

enum run_message_type {
    RUN_ENTER,           /* struct run_entry */
    RUN_ENTERED,         /* struct run_ticket */
    RUN_JOIN,            /* struct run_join */
    RUN_START_READERS,   /* struct run_readers: only to the first process with a view of the GPUs */
    RUN_READERS_STARTED, /* a bool: whether all have. The readers' owning descriptors come before it */
    RUN_BEGUN,           /* struct run_begun */
    RUN_RANK_PIECES,     /* before a leave: pieces of tables that the agent could not read for itself */
    RUN_LEAVE,           /* struct run_leave */
    RUN_LEFT,            /* struct run_left */
    RUN_CANCEL,          /* struct run_ticket: the run ends, and leaves nothing. RUN_LEFT answers it */
    RUN_PART,            /* a packed part: to a process that carries it away, or from one that has brought it */
    RUN_REFUSED,         /* no data: the run has had this rank already, or is another run than the ticket's */
    RUN_TEXT,            /* a message for the user */
    RUN_BUSY             /* no data: the answer is still to come */
};

enum run_kind {
    RUN_OF_PROGRAM, /* from the launcher's start to the program's end */
    RUN_OF_MPI      /* from MPI_Init to MPI_Finalize */
};

struct run_entry {
    char version[WORD_SIZE];
    enum run_kind kind;
    struct job_identity job; /* its key is not 0 */
    uint64_t run_key;        /* the same on all nodes, and another for each run that a job can have at once */
    bool awaits_all_ranks;   /* it has yet to call MPI_Init, which will return only when all ranks have */
    bool expects_mpi;        /* the program will most likely call MPI_Init, and so cancel this run */
    int view;                /* of the GPUs */
    bool has_devices;
    cpu_set_t cpus;
    struct settings settings; /* its output is a whole path */
    struct run_attributes attributes;
};

struct run_ticket {
    uint64_t socket_key;        /* the process fills this in; 0 if it has no ticket */
    struct segment_address shm; /* of a struct run_shm, whose token names the run */
    int32_t member;
};

struct run_join {
    struct run_ticket ticket;
    bool shares_memory;
    bool has_settings; /* rank 0's, which came over MPI */
    struct settings settings;
};

struct run_readers {
    struct reader_address address;
    struct source_options sources;
    int node_rank;
};

struct run_begun {
    bool is_measuring;
    bool makes_marks;
    bool needs_carrying; /* the node has found no folder that it shares with the first */
    bool has_warned_of_meters;
    int64_t begin;
    struct segment_address node_shm, counts;
    size_t visit_capacity;
    int64_t visits_from, visits_until;
    struct settings settings;
    struct events_added events;
    char path[PATH_MAX]; /* of the file, if this node has begun it */
};

struct run_leave {
    struct run_ticket ticket;
    enum run_ending {
        RUN_WAS_CUT_SHORT, /* by a signal, or by an exit before MPI_Finalize */
        RUN_HAS_EXITED,
        RUN_HAS_FINALIZED /* so the other nodes are ending too */
    } ending;
    bool carries_part;
};

struct run_left {
    bool is_final;       /* the job's file is as whole as it will be */
    char path[PATH_MAX]; /* empty unless this process waited for a file */
};

static inline uint64_t run_key_of_mpi(uint64_t job_key)
{
    return job_key * 3;
}

#endif
