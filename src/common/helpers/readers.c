#include "common/helpers/readers.h"

#include "common/base/text.h"
#include "common/protocol/messages.h"

#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { BACKLOG = 128, PRELOAD_SIZE = 2 * PATH_MAX };

int readers_listen(struct reader_address *address)
{
    const int fd = connection_new_socket();
    socklen_t length = sizeof address->name;
    *address = (struct reader_address){.name.sun_family = AF_UNIX};
    if (fd < 0)
        return 0;
    /* Given no name, Linux picks one that is free. */
    if (bind(fd, (struct sockaddr *)&address->name, sizeof address->name.sun_family) != 0 || listen(fd, BACKLOG) != 0 ||
        getsockname(fd, (struct sockaddr *)&address->name, &length) != 0) {
        close(fd);
        return 0;
    }
    address->length = length;
    return fd;
}

struct loaded_libraries {
    enum source_id source;
    char paths[PRELOAD_SIZE];
};

/* The program may have found its GPU library in a place that the reader would not look. */
static int note_if_gpu_library(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    struct loaded_libraries *loaded = context;
    const char *path = object->dlpi_name;
    if (loaded->source == SOURCE_NVML ? strstr(path, "/libnvidia-ml.so") != NULL
                                      : strstr(path, "/librocm_smi64.so") || strstr(path, "/libamd_smi.so"))
        text_copy(loaded->paths, sizeof loaded->paths, path);
    return loaded->paths[0];
}

static bool start_reader(struct helper *helper, const struct reader_address *address,
                         struct reader_introduction introduction)
{
    struct connection connection = {.fd = connection_new_socket()};
    bool is_started =
        connection.fd >= 0 && connect(connection.fd, (const struct sockaddr *)&address->name, address->length) == 0;
    if (is_started) {
        struct loaded_libraries loaded = {.source = introduction.source};
        char problem[NOTE_SIZE];
        dl_iterate_phdr(note_if_gpu_library, &loaded);
        /* A preloaded library may define events for PAPI. */
        const char *preload = introduction.source == SOURCE_PAPI ? getenv("LD_PRELOAD") : loaded.paths;
        is_started = helper_start(
            helper,
            &(struct helper_options){
                .program = AGENT_PROGRAM, .role = ROLE_READER, .preload = preload, .connection = connection.fd},
            problem, sizeof problem);
    }
    if (is_started)
        connection_send(&connection, READER_INTRODUCTION, &introduction, sizeof introduction);
    connection_close(&connection);
    return is_started;
}

bool readers_start(struct readers *readers, const struct reader_address *address, const struct source_options *options,
                   int node_rank)
{
    unsigned wanted = 0;
    readers->started = 0;
    for (enum source_id id = 0; id < SOURCE_COUNT; id++) {
        if (!source_kinds[id].uses_library || !source_is_wanted(options, id) || (id == SOURCE_PAPI && node_rank != 0))
            continue;
        wanted |= 1U << id;
        if (start_reader(&readers->of_source[id], address,
                         (struct reader_introduction){.source = id, .node_rank = node_rank}))
            readers->started |= 1U << id;
    }
    return readers->started == wanted;
}

void readers_stop(struct readers *readers)
{
    for (enum source_id id = 0; id < SOURCE_COUNT; id++)
        if (readers->started & 1U << id)
            helper_stop(&readers->of_source[id]);
    readers->started = 0;
}
