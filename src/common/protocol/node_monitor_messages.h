/* The messages between the processes of a launched job and their node monitor. A process enters a run and gets a
 * membership, joins to wait until the run begins, and later leaves or cancels.
 *
 * Each request has a connection of its own, so that a program holds none of our descriptors. Any answer may be preceded
 * by RUN_TEXT and RUN_BUSY. */
#ifndef COMMON_PROTOCOL_NODE_MONITOR_MESSAGES_H
#define COMMON_PROTOCOL_NODE_MONITOR_MESSAGES_H

#include "common/protocol/connection.h"
#include "common/protocol/messages.h"
#include "common/settings/gpu_devices.h"
#include "common/settings/job_identity.h"
#include "common/tables/placement.h"

/* The comment on a message says what data it has. */
enum run_message_type {
    RUN_ENTER,           /* struct run_entry */
    RUN_ENTERED,         /* struct run_membership */
    RUN_JOIN,            /* struct run_join */
    RUN_START_READERS,   /* struct run_readers: only to the first process that reaches a given set of GPUs */
    RUN_READERS_STARTED, /* a bool: whether all started. The readers' owner descriptors are passed before it */
    RUN_BEGUN,           /* struct run_begun */
    RUN_RANK_PIECES,     /* before RUN_LEAVE: pieces of tables that the agent could not read for itself */
    RUN_LEAVE,           /* struct run_leave */
    RUN_LEFT,            /* struct run_left */
    RUN_CANCEL,          /* struct run_membership: the run ends, and leaves no result. RUN_LEFT is the answer */
    RUN_PART,            /* a packed part, to or from a process that carries it to another node over MPI */
    RUN_REFUSED,         /* no data: the run has had this rank already, or the membership is for another run */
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
    uint64_t run_key;        /* the same on all nodes, and different for each run that a job has at once */
    bool awaits_all_ranks; /* the process is about to call MPI_Init, which returns only when all ranks have called it */
    bool expects_mpi;      /* the program will most likely call MPI_Init, and so cancel this run */
    struct gpu_view view;
    cpu_set_t cpus;
    struct settings settings; /* `output` is an absolute path */
    struct run_attributes attributes;
};

struct run_membership {
    uint64_t socket_key;        /* filled in by the process itself; 0 if the process has no membership */
    struct segment_address shm; /* of a struct run_shm, whose token identifies the run */
    int32_t member;
};

struct run_join {
    struct run_membership membership;
    bool shares_memory; /* the process has attached the membership's memory */
    bool has_settings;  /* `settings` holds rank 0's settings, which came over MPI */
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
    bool needs_carrying; /* the node shares no folder with the first node, so its part must go over MPI */
    bool has_warned_of_meters;
    int64_t begin;
    struct segment_address node_shm, counts; /* of a struct node_shm and a struct count_sums */
    size_t visit_capacity;
    int64_t visits_from, visits_until;
    struct settings settings;
    struct events_added events;
    char path[PATH_MAX]; /* of the result file, if this node has created it */
};

struct run_leave {
    struct run_membership membership;
    enum run_ending {
        RUN_WAS_CUT_SHORT, /* by a signal, or by an exit before MPI_Finalize */
        RUN_HAS_EXITED,
        RUN_HAS_FINALIZED /* so the other nodes are ending too */
    } ending;
    bool carries_part; /* the process wants the node's part, to carry it over MPI */
};

struct run_left {
    bool is_final;       /* the result file is as complete as it will be */
    char path[PATH_MAX]; /* empty unless this process waited for a file */
};

/* The `run_key` of a job's RUN_OF_MPI. */
static inline uint64_t run_key_of_mpi(uint64_t job_key)
{
    return job_key * 3;
}

#endif
