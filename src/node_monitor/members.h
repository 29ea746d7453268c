/* A node monitor's members: the job's processes that take part in the run on this node. This module receives their
 * requests and notes them in `struct members`; serve_ranks.c decides when to answer. The calls are for the main
 * thread, unless they say otherwise. */
#ifndef NODE_MONITOR_MEMBERS_H
#define NODE_MONITOR_MEMBERS_H

#include "common/base/buffer.h"
#include "common/protocol/node_monitor_messages.h"

enum { MAX_MEMBERS = 1 << 14 };

struct member {
    /* A member waits for an answer while ENTERING, JOINING or LEAVING. The answer moves it to the next state here. */
    enum member_state {
        MEMBER_ENTERING,
        MEMBER_ENTERED,
        MEMBER_JOINING,
        MEMBER_RUNNING,
        MEMBER_LEAVING,
        MEMBER_GONE
    } state;
    struct connection connection; /* open only while the member waits for an answer */
    pid_t pid;                    /* 0 if the member is in a namespace that this process can't see */
    struct job_identity job;
    struct gpu_view view;
    bool is_listed; /* the agent has been told of it */
    bool shares_memory, carries_part;
    cpu_set_t cpus;
    enum run_ending ending;
};

struct members {
    struct member *list;
    size_t count;
    struct run_entry lead; /* the entry of the lowest rank */
    bool has_first;        /* the job's first process is a member */
    bool has_first_settings;
    struct settings first_settings;   /* rank 0's, as they came over MPI */
    int64_t last_arrival, first_join; /* times: of the last entry or join, and of the first join */
    bool is_cancelled;
    struct buffer rank_pieces;  /* tables from ranks whose logs the agent can't read */
    struct buffer carried_part; /* another node's packed part; empty unless it waits to be stored */
};

/* Takes over the listening socket, and raises the limit on open files. `members` starts as all zeros, and there is
 * only one in a process. False if out of memory or descriptors. */
bool members_open(struct members *members, int listener, const struct segment_address *run_shm);

/* Receives requests. Returns when some have come, when members_wake is called, at the deadline, or after a second.
 * Members that wait for an answer are sent RUN_BUSY now and then. */
void members_serve(struct members *members, int64_t deadline);

/* Makes members_serve return. Any thread may call it. */
void members_wake(void);

/* Keeps a message to the user for member_give_messages, unless too many are kept. Any thread may call it. */
void members_hold_message(const char *text);

/* Closes the listening socket, so that a process that comes later starts another node monitor. */
void members_stop_listening(void);

size_t members_count(const struct members *members, enum member_state state);

/* Whether any member has yet to leave. Members that it finds dead become MEMBER_GONE, and count as cut short. */
bool members_any_running(struct members *members);

/* Whether members_serve will return as soon as the member that members_any_running last found has ended. */
bool members_end_is_signalled(void);

/* Sends the kept messages to a waiting member, which prints them. */
void member_give_messages(struct member *member);

/* Sends to a waiting member without ending its request. Blocks for at most 5 s. */
void member_send(struct member *member, enum run_message_type type, const void *data, size_t size);

/* Sends the answer that ends a request, closes the connection, and puts the member in its next state. */
void member_answer(struct member *member, enum run_message_type type, const void *data, size_t size);

/* Answers the requests to cancel the run, or to store a part. */
void members_answer_cancels_and_parts(void);

#endif
