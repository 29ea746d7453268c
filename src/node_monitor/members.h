/* The processes that take part in a node's run, and their requests. For the main thread, unless a call says otherwise.
 */
#ifndef NODE_MONITOR_MEMBERS_H
#define NODE_MONITOR_MEMBERS_H

#include "common/base/buffer.h"
#include "common/protocol/node_monitor_messages.h"

enum { MAX_MEMBERS = 1 << 14 };

struct member {
    /* In the states that end in -ING, it waits for an answer. */
    enum member_state {
        MEMBER_ENTERING,
        MEMBER_ENTERED,
        MEMBER_JOINING,
        MEMBER_RUNS,
        MEMBER_LEAVING,
        MEMBER_GONE
    } state;
    struct connection connection;
    pid_t pid; /* 0 if it is in a namespace that this process can't see */
    struct job_identity job;
    int view;
    bool has_devices, shares_memory, carries_part;
    cpu_set_t cpus;
    enum run_ending ending;
};

struct members {
    struct member *list;
    size_t count;
    struct run_entry lead; /* the entry of the lowest rank */
    bool has_first;        /* the job's first process is among them */
    bool has_first_settings;
    struct settings first_settings; /* as they came over MPI */
    int64_t last_arrival, first_join;
    bool is_cancelled;
    struct buffer rank_pieces;
    struct buffer carried_part; /* empty unless one waits to be stored */
};

/* Takes the listening socket. False if it is out of memory or descriptors. */
bool members_open(struct members *members, int listener, const struct segment_address *run_shm);

/* Takes requests, and returns when some have come, when members_wake is called, or at the deadline. Members that wait
 * are told now and then that the run is busy. */
void members_serve(struct members *members, int64_t deadline);

/* Any thread may call these two. The message is kept for the next member that is given the messages. */
void members_wake(void);
void members_hold_message(const char *text);

/* From now on, a process that comes starts another run. */
void members_stop_listening(void);

size_t members_count(const struct members *members, enum member_state state);

/* Whether any has yet to leave. One that has died without a word is counted as cut short. */
bool members_any_runs(struct members *members);

void member_give_messages(struct member *member);
void member_send(struct member *member, enum run_message_type type, const void *data, size_t size);

/* Ends a request, and puts the member in its next state. */
void member_answer(struct member *member, enum run_message_type type, const void *data, size_t size);

/* Answers the requests to cancel the run, or to store a part. */
void members_answer_others(void);

#endif
