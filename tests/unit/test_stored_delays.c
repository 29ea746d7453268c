#include "unit.h"

#include "agent/calibration/stored_delays.h"
#include "common/base/text.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WRITERS = 8, WRITES = 50 };

/* Each writer's file has a length of its own, so a mix of two would show. */
static int write_often(const char *path, int writer)
{
    struct stored_delays delays = {0};
    for (int i = 1; i <= writer; i++)
        stored_delays_put(&delays, &(struct stored_delay){"hwmon", 0.001 * i, 0.01 * writer, 0.001});
    int error = 0;
    for (int i = 0; !error && i < WRITES; i++)
        error = stored_delays_write(&delays, path, "a node");
    return error;
}

TEST(a_reader_sees_one_whole_file_while_many_write_it)
{
    char folder[] = "/tmp/pm_mpi-XXXXXX", path[PATH_MAX];
    assert_non_null(mkdtemp(folder));
    text_format(path, sizeof path, "%s/delays.txt", folder);
    assert_int_equal(write_often(path, 1), 0);
    for (int writer = 1; writer <= WRITERS; writer++)
        if (fork() == 0)
            _Exit(write_often(path, writer));
    for (int status = 0; waitpid(-1, &status, WNOHANG) >= 0;) {
        struct stored_delays found = {0};
        stored_delays_read(&found, path);
        assert_true(status == 0 && found.count > 0);
        for (size_t i = 0; i < found.count; i++)
            assert_near(found.list[i].delay_s, 0.01 * (double)found.count, 1e-9);
    }
    assert_true(unlink(path) == 0 && rmdir(folder) == 0);
}

RUN_TESTS(cmocka_unit_test(a_reader_sees_one_whole_file_while_many_write_it))
