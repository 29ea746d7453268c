#include "rank/node_monitor_link.h"

#include "common/base/message.h"
#include "common/base/text.h"
#include "common/base/watchdog.h"
#include "common/helpers/readers.h"
#include "common/output/output.h"
#include "common/output/provenance.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* The node monitor sends RUN_BUSY every second, even while its disk is stuck. */
#define LONGEST_SILENCE (8 * SECOND)
#define LONGEST_CANCEL (5 * SECOND)

enum { BACKLOG = 4096, ATTEMPTS = 50 };

void run_entry_describe(struct run_entry *entry, enum run_kind kind, const struct job_identity *job,
                        const struct settings *settings, char *const *command, const char *mpi_version)
{
    char path[PATH_MAX];
    *entry = (struct run_entry){.version = PM_MPI_VERSION, .kind = kind, .job = *job, .settings = *settings};
    entry->job.key = job->key ? job->key : job_identity_unique_key();
    entry->run_key = kind == RUN_OF_MPI ? run_key_of_mpi(entry->job.key) : entry->job.key;
    entry->view = gpu_view_of_process();
    sched_getaffinity(0, sizeof entry->cpus, &entry->cpus);
    provenance_describe(
        &entry->attributes, settings,
        &(struct output_options){.command = command, .mpi_version = mpi_version, .nodes = 1, .ranks = job->ranks});

    provenance_describe_affinity(&entry->attributes, &(struct place){0});

    char *output = entry->settings.output;
    output_choose_path(settings, NULL, path);
    if (path[0] == '/' || !getcwd(output, PATH_MAX) || !text_join(output, PATH_MAX, output[1] ? "/" : "", "%s", path))
        text_copy(output, PATH_MAX, path);
}

/* The name is in the abstract namespace, which leaves no file behind. Returns the length of the address. */
static socklen_t name_socket(struct sockaddr_un *name, uint64_t socket_key)
{
    *name = (struct sockaddr_un){.sun_family = AF_UNIX};
    text_format(name->sun_path + 1, sizeof name->sun_path - 1, "pm_mpi-%016" PRIx64, socket_key);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(name->sun_path + 1));
}

static bool connect_to(struct connection *connection, uint64_t socket_key)
{
    struct sockaddr_un name;
    const socklen_t length = name_socket(&name, socket_key);
    *connection = (struct connection){.fd = connection_new_socket()};
    int status;
    for (const int64_t start = clock_now(); (status = connect(connection->fd, (struct sockaddr *)&name, length)) != 0 &&
                                            errno == EAGAIN && clock_now() - start < LONGEST_SILENCE;)
        clock_nap(MILLISECOND);
    connection->is_broken = status != 0 || !connection_is_own_user(connection->fd);
    return !connection->is_broken;
}

/* Waits for a message other than RUN_TEXT or RUN_BUSY. False at the deadline, or if the run is lost. */
static bool await_answer(struct connection *connection, struct received *answer, int64_t deadline)
{
    for (struct watchdog watchdog = {.last_check = clock_now()}; clock_now() < deadline;) {
        const uint64_t progress = connection->total_sent + connection->incoming.size;
        const bool has_message = connection_await(connection, answer, clock_now() + SECOND / 2);
        if (has_message && answer->type == RUN_TEXT)
            message("%.*s", (int)answer->size, (const char *)answer->data);
        else if (has_message && answer->type != RUN_BUSY)
            return true;
        const bool has_progressed = has_message || progress != connection->total_sent + connection->incoming.size;
        if ((!has_message && connection->is_broken) ||
            watchdog_check(&watchdog, clock_now(), has_progressed) >= LONGEST_SILENCE)
            break;
    }
    return false;
}

/* False, with `data` untouched, unless the answer has this type and size. */
static bool copy_answer(const struct received *answer, enum run_message_type type, void *data, size_t size)
{
    const bool is_expected = answer->type == type && answer->size == size;
    if (is_expected)
        memcpy(data, answer->data, size);
    return is_expected;
}

/* The process that succeeds in binding the socket starts the node monitor. False if there is no socket, or if this
 * process bound it and could not start the node monitor. */
static bool start_if_absent(uint64_t socket_key, char *problem, size_t size)
{
    struct sockaddr_un name;
    struct helper helper;
    const socklen_t length = name_socket(&name, socket_key);
    const int listener = connection_new_socket();
    if (listener < 0) {
        text_format(problem, size, "no socket can be made: %s", strerror(errno));
        return false;
    }
    bool is_ok = true;
    if (bind(listener, (struct sockaddr *)&name, length) == 0 && listen(listener, BACKLOG) == 0) {
        const struct helper_options options = {
            .program = AGENT_PROGRAM, .role = ROLE_NODE_MONITOR, .listener = listener, .outlives_caller = true};
        is_ok = helper_start(&helper, &options, problem, size);
        helper_disown(&helper);
    }
    close(listener);
    return is_ok;
}

bool node_monitor_enter(const struct run_entry *entry, struct run_membership *membership, char *problem, size_t size)
{
    /* The host name is in the key because containers can have names of their own and share a network namespace. */
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    const uint64_t socket_key = text_hash(entry->run_key + geteuid(), host) | 1;

    /* Retries, because a node monitor that is ending closes its socket without an answer, and one that is starting has
     * yet to listen. */
    const int64_t start = clock_now();
    for (int attempt = 0; attempt < ATTEMPTS && clock_now() - start < 2 * SECOND; attempt++) {
        struct connection connection;
        struct received answer = {0};
        if (!start_if_absent(socket_key, problem, size))
            return false;
        if (connect_to(&connection, socket_key))
            connection_send(&connection, RUN_ENTER, entry, sizeof *entry);
        const bool has_answer = !connection.is_broken && await_answer(&connection, &answer, INT64_MAX);
        const bool is_admitted = has_answer && copy_answer(&answer, RUN_ENTERED, membership, sizeof *membership);
        connection_close(&connection);
        membership->socket_key = is_admitted ? socket_key : 0;
        if (has_answer) {
            text_copy(problem, size, "pm_mpi is measuring another job of the same name here");
            return is_admitted;
        }
        clock_nap(attempt * MILLISECOND);
    }
    text_copy(problem, size, "pm_mpi's helper for this node does not answer");
    return false;
}

/* Passes the readers' owning descriptors to the node monitor, so that the readers outlast this process. */
static void start_readers(struct connection *connection, const struct run_readers *request)
{
    static struct readers readers;
    const bool have_started = readers_start(&readers, &request->address, &request->sources, request->node_rank);
    int owner_fds[SOURCE_COUNT];
    size_t count = 0;
    for (enum source_id id = 0; id < SOURCE_COUNT; id++)
        if (readers.started & 1U << id)
            owner_fds[count++] = readers.of_source[id].owner_fd;
    connection_pass_descriptors(connection, owner_fds, count);
    connection_send(connection, RUN_READERS_STARTED, &have_started, sizeof have_started);
    readers_stop(&readers);
}

bool node_monitor_join(const struct run_join *join, struct run_begun *begun)
{
    struct connection connection;
    struct received answer = {.type = RUN_REFUSED};
    if (connect_to(&connection, join->membership.socket_key))
        connection_send(&connection, RUN_JOIN, join, sizeof *join);
    while (!connection.is_broken && await_answer(&connection, &answer, INT64_MAX) && answer.type == RUN_START_READERS)
        start_readers(&connection, answer.data);
    const bool has_begun = copy_answer(&answer, RUN_BEGUN, begun, sizeof *begun);
    connection_close(&connection);
    return has_begun;
}

bool node_monitor_leave(const struct run_leave *leave, const struct buffer *pieces, struct buffer *part,
                        struct run_left *left)
{
    struct connection connection;
    struct received answer = {.type = RUN_REFUSED};
    *left = (struct run_left){0};
    if (connect_to(&connection, leave->membership.socket_key)) {
        if (pieces && pieces->size > 0)
            connection_send(&connection, RUN_RANK_PIECES, pieces->bytes, pieces->size);
        connection_send(&connection, RUN_LEAVE, leave, sizeof *leave);
    }
    while (!connection.is_broken && await_answer(&connection, &answer, INT64_MAX) && answer.type == RUN_PART)
        if (part)
            buffer_append(part, answer.data, answer.size);
    const bool has_left = copy_answer(&answer, RUN_LEFT, left, sizeof *left);
    connection_close(&connection);
    return has_left;
}

/* Sends a request whose answer does not matter, and waits for that answer until the deadline. */
static void send_request(const struct run_membership *membership, enum run_message_type type, const void *data,
                         size_t size, int64_t deadline)
{
    struct connection connection;
    struct received answer;
    if (connect_to(&connection, membership->socket_key)) {
        connection_send(&connection, type, data, size);
        await_answer(&connection, &answer, deadline);
    }
    connection_close(&connection);
}

void node_monitor_cancel(const struct run_membership *membership, bool waits)
{
    send_request(membership, RUN_CANCEL, membership, sizeof *membership, waits ? clock_now() + LONGEST_CANCEL : 0);
}

void node_monitor_store_part(const struct run_membership *membership, const void *bytes, size_t size)
{
    send_request(membership, RUN_PART, bytes, size, INT64_MAX);
}
