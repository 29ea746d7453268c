/* The messages between the library and its helpers. A statically linked program may outlive an upgrade, so a release
 * that changes this file, or a struct in shm/ or tables/, raises HELPER_PROTOCOL in configure.ac. */
#ifndef COMMON_PROTOCOL_MESSAGES_H
#define COMMON_PROTOCOL_MESSAGES_H

#include "common/base/installation.h"
#include "common/parts/part_folder.h"
#include "common/settings/settings.h"
#include "common/shm/segment.h"
#include "common/tables/node_summary.h"

#include <sys/un.h>

/* A helper's one argument names its role. The first four are roles of AGENT_PROGRAM, and ROLE_NODE is the agent. */
#define ROLE_NODE "node"
#define ROLE_READER "reader"
#define ROLE_EVENTS "events"
#define ROLE_NODE_MONITOR "node-monitor"
#define ROLE_WRITER "writer"

/* The descriptors that a helper starts with: its connection, a listening socket if it is given one, and a pipe from its
 * owner. The kernel kills the helper when the other end of that pipe is closed. */
enum { HELPER_CONNECTION_FD = 3, HELPER_LISTENER_FD, HELPER_OWNER_FD };

/* The comment on a message says what data it has. */
enum message_type {
    /* From a monitor to its agent. */
    AGENT_START,        /* struct agent_start */
    AGENT_MEASURE_IDLE, /* no data */
    AGENT_BEGIN,        /* int64_t: the time at which the run began */
    AGENT_WAKE,         /* no data: many marks wait */
    AGENT_READ_NOW,     /* no data: a long phase has just ended */
    AGENT_END,          /* struct agent_end */
    AGENT_RANK_PIECE,   /* a piece of the tables of threads that share no memory with the agent */
    AGENT_SEND_TABLES,  /* struct table_request */
    /* The agent's answer to AGENT_SEND_TABLES: any number of packets, then the end. */
    AGENT_PACKET,     /* pieces of tables */
    AGENT_TABLES_END, /* a struct node_row, then a struct sensor_row for each sensor */

    /* Between an agent and a reader. The rank that started the reader sends the introduction, on the reader's
     * behalf. */
    READER_INTRODUCTION, /* struct reader_introduction */
    READER_DISCOVER,
    READER_SENSORS,
    READER_READ,
    READER_READINGS,

    /* Between a monitor and the process that counts its node's PAPI events. */
    EVENTS_ADD,    /* struct counter_list */
    EVENTS_ADDED,  /* struct events_added */
    EVENTS_START,  /* no data */
    EVENTS_READ,   /* no data */
    EVENTS_VALUES, /* MAX_COUNTERS doubles, in the order of the list */

    /* To the writer, from rank 0 or from a process that wants parts joined. */
    WRITER_START,       /* struct writer_start */
    WRITER_PIECE,       /* a piece of a table */
    WRITER_ROUND_BEGIN, /* enum table_round */
    WRITER_ROUND_END,   /* struct round_end */
    WRITER_JOIN,        /* struct join_request: the parts replace all that the file holds */
    WRITER_CLOSE,       /* a bool: whether to discard the file */
    WRITER_EXIT_STATUS, /* struct exit_status_request, in place of all the others. The writer then ends */
    /* From the writer. */
    WRITER_STATUS, /* struct writer_status */
    WRITER_JOINED, /* struct joined_run */
    WRITER_WARNING /* text for the user */
};

struct exit_status_request {
    int32_t status;
    char path[PATH_MAX], archive[PATH_MAX];
};

/* Each round takes every node's tables through the merge to the writer. */
enum table_round {
    ROUND_OPENING,    /* nodes and sensors, with no measurements */
    ROUND_CHECKPOINT, /* nodes, events, a coarse timeline, regions and functions */
    ROUND_FINAL,      /* the same with exact times, the full timeline and the sensors */
    ROUND_DETAILS     /* visits and the fit's windows, which name the final round's region paths */
};

/* Converts seconds since a node's run began into seconds since rank 0's run began. */
struct clock_map {
    double start_s, rate;
};

static inline double clock_map_seconds(const struct clock_map *map, double seconds)
{
    return map->start_s + map->rate * seconds;
}

struct table_request {
    enum table_round round;
    struct clock_map clock;
};

struct job_shape {
    int32_t node_index, nodes;
    int64_t detail_nodes; /* how many nodes keep a detailed timeline */
};

struct agent_start {
    struct segment_address agent_shm, node_shm;
    struct settings settings;
    struct job_shape job;
    struct node_row node; /* filled in as far as the monitor knows it */
    char sysfs_root[PATH_MAX];
};

struct agent_end {
    int64_t time;
    int64_t rows; /* how many rows come before the closing row. Any further marks get no row */
};

struct reader_introduction {
    enum source_id source;
    int32_t node_rank;
};

struct events_added {
    char problem[256]; /* why no event can be counted; else empty */
    struct added_event {
        enum { EVENT_UNCOUNTED, EVENT_OF_NODE, EVENT_IN_PROCESS } place; /* where the event is counted */
        bool is_level;                  /* a present value, such as a temperature, rather than a running count */
        char component[32], reason[96]; /* PAPI's component, and why the event is not counted */
    } events[MAX_COUNTERS];
};

struct writer_start {
    struct run_attributes attributes;
    struct counter_list counters;
    bool has_functions;
    char path[PATH_MAX], archive[PATH_MAX]; /* `archive` may be empty */
};

struct round_end {
    struct run_attributes attributes;
    bool has_regions;
};

struct join_request {
    struct part_folders folders;
    /* Until the job is over, a node that has not finished is lost only if it has fallen well behind the others. */
    enum { JOB_MAY_GO_ON, JOB_HAS_STOPPED, JOB_HAS_FINISHED } job;
};

struct joined_run {
    struct summary summary; /* has no nodes if no part could be read */
    struct run_attributes attributes;
    struct record last;               /* the last row of /records */
    int64_t fewest_marks, most_marks; /* among the nodes whose ranks make the job's marks */
    int64_t mismatched_marks;
    int64_t work; /* the nanoseconds that the join took */
};

struct writer_status {
    /* FILE_BEGUN means that the opening round is in the file, or can't be written. */
    enum { FILE_AWAITED, FILE_BEGUN, FILE_CLOSED } stage;
    bool has_failed;
    uint64_t disk_operations; /* rises while the disk answers */
    char path[PATH_MAX];      /* empty while there is no file */
    char kept_path[PATH_MAX]; /* where an earlier file of that name was moved; else empty */
};

/* Where a node's readers connect: a name in the abstract socket namespace, which leaves no file behind. */
struct reader_address {
    struct sockaddr_un name;
    unsigned length; /* 0 if there is no address */
};

#endif
