#include "agent/sensors/quiet.h"

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int holders, saved[STDERR_FILENO + 1];
static unsigned cancellations;
static _Thread_local unsigned cancellations_at_begin;

static void send_to_null(int stream)
{
    int null = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (null >= 0 && null != stream) {
        dup2(null, stream);
        close(null);
    }
}

static void silence(void)
{
    (void)fflush(stdout);
    (void)fflush(stderr);
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++) {
        saved[stream] = fcntl(stream, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        if (saved[stream] >= 0)
            send_to_null(stream);
    }
}

static void restore(void)
{
    (void)fflush(stdout);
    (void)fflush(stderr);
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++) {
        if (saved[stream] >= 0) {
            dup2(saved[stream], stream);
            close(saved[stream]);
        }
    }
}

void quiet_begin(void)
{
    pthread_mutex_lock(&lock);
    cancellations_at_begin = cancellations;
    if (holders++ == 0)
        silence();
    pthread_mutex_unlock(&lock);
}

void quiet_end(void)
{
    pthread_mutex_lock(&lock);
    if (cancellations_at_begin == cancellations && --holders == 0)
        restore();
    pthread_mutex_unlock(&lock);
}

void quiet_cancel(void)
{
    pthread_mutex_lock(&lock);
    if (holders > 0)
        restore();
    holders = 0;
    cancellations++;
    pthread_mutex_unlock(&lock);
}

/* A copy of a pipe or socket would keep it open after the application has closed it. */
static void close_all_but_devices(DIR *descriptors)
{
    for (struct dirent *entry; (entry = readdir(descriptors));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        struct stat status;
        if (fd > STDERR_FILENO && fd != dirfd(descriptors) && fstat(fd, &status) == 0 && !S_ISCHR(status.st_mode))
            close(fd);
    }
}

void quiet_this_thread(void)
{
    if (access("/proc/thread-self/fd", R_OK) != 0 || unshare(CLONE_FILES) != 0)
        return;
    DIR *descriptors = opendir("/proc/thread-self/fd");
    if (descriptors) {
        close_all_but_devices(descriptors);
        closedir(descriptors);
    }
    send_to_null(STDERR_FILENO);
}
