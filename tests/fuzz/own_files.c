/* A libFuzzer target: any bytes are read as a node's part and as stored delays, or are left out. */
#include "agent/calibration/stored_delays.h"
#include "common/parts/part_reader.h"
#include "common/tables/piece.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char folder[] = "/dev/shm/pm_mpi-fuzz-XXXXXX", path[PATH_MAX];

static void remove_folder(void)
{
    unlink(path);
    rmdir(folder);
}

static void read_part(void)
{
    static struct part_head head;
    static struct part part;
    if (!part_open(&part, &(struct listed_part){.folder = folder, .name = "node+1", .is_done = true}, true))
        return;
    struct part_row *seconds = calloc((size_t)part.seconds + 1, sizeof *seconds);
    struct buffer pieces = {0};
    struct piece piece;
    part_read_head(&part, &head);
    if (part_read_seconds(&part, seconds) > (size_t)part.seconds)
        abort();
    for (int details = 0; details <= 1; details++) {
        part_read_tables(&part, details, &pieces);
        for (size_t offset = 0; piece_next(pieces.bytes, pieces.size, &offset, &piece);)
            if (offset > pieces.size || piece.head.table >= TABLE_COUNT)
                abort();
    }
    buffer_free(&pieces);
    free(seconds);
    part_close(&part);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!path[0] && (!mkdtemp(folder) || atexit(remove_folder) != 0))
        abort();
    FILE *file = fopen(part_path(path, folder, "node+1", ".done"), "w");
    if (!file || fwrite(data, 1, size, file) != size || fclose(file) != 0)
        abort();
    read_part();
    struct stored_delays delays = {0};
    stored_delays_read(&delays, path);
    for (size_t i = 0; i < delays.count; i++)
        if (!(fabs(delays.list[i].delay_s) <= 10 && delays.list[i].error_s >= 0))
            abort();
    return 0;
}
