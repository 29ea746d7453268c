#include "agent/calibration/stored_delays.h"

#include "common/base/text.h"
#include "common/settings/delays.h"
#include "common/settings/values.h"
#include "common/tables/describe.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST_FILE = 8192 };

static bool has_key(const struct stored_delay *delay, const char *source, double tick_s)
{
    return strcasecmp(delay->source, source) == 0 && fabs(delay->tick_s - tick_s) < 1e-5;
}

bool stored_delay_is_for(const struct stored_delay *delay, const struct sensor_row *sensor)
{
    return has_key(delay, sensor->source, sensor->tick_s) && !describe_is_gauge(sensor);
}

void stored_delays_put(struct stored_delays *delays, const struct stored_delay *delay)
{
    size_t place = 0;
    while (place < delays->count && !has_key(&delays->list[place], delay->source, delay->tick_s))
        place++;
    if (place == MOST_STORED_DELAYS)
        place--;
    delays->list[place] = *delay;
    delays->count += place == delays->count;
}

void stored_delays_apply(const struct stored_delays *delays, struct sensor_row *sensors, size_t count)
{
    for (const struct stored_delay *delay = delays->list; delay < delays->list + delays->count; delay++) {
        for (struct sensor_row *sensor = sensors; sensor < sensors + count; sensor++) {
            if (stored_delay_is_for(delay, sensor)) {
                sensor->delay_s = delay->delay_s;
                sensor->delay_error_s = delay->error_s;
            }
        }
    }
}

/* The next field of a line, in seconds, or NaN. */
static double next_seconds(char **line)
{
    const char *field = next_item(line, ",;");
    const bool is_negative = field && field[0] == '-';
    int64_t duration;
    return field && parse_duration(field + is_negative, &duration) ? to_seconds(is_negative ? -duration : duration)
                                                                   : NAN;
}

static void read_line(struct stored_delays *delays, char *line)
{
    struct stored_delay delay = {0};
    line[strcspn(line, "#")] = '\0';
    const char *source = next_item(&line, ",;");
    if (!source || !source_bit(source))
        return;
    text_copy(delay.source, sizeof delay.source, source);
    delay.tick_s = next_seconds(&line);
    delay.delay_s = next_seconds(&line);
    delay.error_s = next_seconds(&line);
    const double longest_s = to_seconds(LONGEST_DELAY);
    if (delay.tick_s > 0 && delay.delay_s >= LEAST_STORED_DELAY_S && delay.delay_s <= longest_s && delay.error_s > 0 &&
        delay.error_s <= longest_s / 2 && !next_item(&line, ",;"))
        stored_delays_put(delays, &delay);
}

void stored_delays_read(struct stored_delays *delays, const char *path)
{
    char text[LARGEST_FILE + 1];
    struct stat status;
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return;
    const bool is_usable = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_size <= LARGEST_FILE;
    const ssize_t size = is_usable ? read(fd, text, LARGEST_FILE) : 0;
    close(fd);
    text[max_i64(0, size)] = '\0';
    const char *after_bom = text_after(text, "\xEF\xBB\xBF");
    char *rest = text + (after_bom ? after_bom - text : 0);
    for (char *line; (line = next_item(&rest, "\r\n"));)
        read_line(delays, line);
}

static int write_and_rename(const char *text, const char *path)
{
    char scratch[PATH_MAX];
    if (!text_format(scratch, sizeof scratch, "%s.XXXXXX", path))
        return ENAMETOOLONG;
    const int fd = mkostemp(scratch, O_CLOEXEC);
    if (fd < 0)
        return errno;
    errno = ENOSPC; /* a short write sets none */
    int error = write(fd, text, strlen(text)) == (ssize_t)strlen(text) ? 0 : errno;
    /* A site's file is for every user. Some file systems have no modes. */
    fchmod(fd, 0644);
    if (close(fd) != 0 && !error)
        error = errno;
    if (!error && rename(scratch, path) != 0)
        error = errno;
    if (error)
        unlink(scratch);
    return error;
}

int stored_delays_write(const struct stored_delays *delays, const char *path, const char *node_kind)
{
    char text[LARGEST_FILE];
    text_format(text, sizeof text,
                "# Measured by pm-mpi calibrate. Runs find this file by its name, which stands for this kind of node:\n"
                "# %s\n# source, time between updates, delay, standard deviation of the delay\n",
                node_kind);
    for (const struct stored_delay *delay = delays->list; delay < delays->list + delays->count; delay++)
        text_join(text, sizeof text, "", "%s, %.3f ms, %.3f ms, %.3f ms\n", delay->source, 1e3 * delay->tick_s,
                  1e3 * delay->delay_s, 1e3 * delay->error_s);
    /* Ctrl-C must not leave the scratch file behind. */
    sigset_t all, callers;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &callers);
    const int error = write_and_rename(text, path);
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
    return error;
}
