/* `pm-mpi calibrate`: its options, and the storing of the delays that it measures. */
#include "agent/calibration/delay_paths.h"
#include "cli/calibrate/calibration_output.h"
#include "cli/shared/command.h"
#include "cli/shared/output.h"
#include "common/base/text.h"
#include "common/settings/settings.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Stores the usable delays, and keeps those of other sources that the file already has. `path`, of PATH_MAX bytes, gets
 * the file's name. Returns an exit status. */
static int store_delays(const struct calibration *calibration, const char *node_kind, bool for_site, char *path)
{
    struct stored_delays delays = {0};
    char folder[PATH_MAX];
    bool has_any = false;
    for (size_t i = 0; i < calibration->source_count; i++)
        has_any |= calibrated_source_is_usable(&calibration->sources[i]);
    if (!has_any)
        return failure(calibration->source_count ? "no delay could be stored"
                                                 : "no meter can be read here. `pm-mpi sensors` says why");
    if (for_site ? !delay_paths_site(node_kind, path) : !delay_paths_user(node_kind, path))
        return failure("cannot store the delays: %s",
                       for_site ? "the installation has no etc folder" : "set HOME or XDG_CONFIG_HOME to a whole path");
    if (for_site)
        umask(022);
    text_format(folder, sizeof folder, "%.*s", (int)(strrchr(path, '/') - path), path);
    if (output_make_folder(folder) != EXIT_SUCCESS)
        return EXIT_FAILURE;
    stored_delays_read(&delays, path);
    for (size_t i = 0; i < calibration->source_count; i++)
        if (calibrated_source_is_usable(&calibration->sources[i]))
            stored_delays_put(&delays, &calibration->sources[i].delay);
    const int error = stored_delays_write(&delays, path, node_kind);
    return error ? failure("cannot write %s: %s", path, strerror(error)) : EXIT_SUCCESS;
}

static int calibrate_main(int argc, char **argv)
{
    static const struct option options[] = {{"json", no_argument, NULL, 'j'}, {"site", no_argument, NULL, 's'}, {0}};
    bool as_json = false, for_site = false;
    for (int option; (option = next_option(&calibrate_command, argc, argv, "", options)) != OPTIONS_END;) {
        if (option == 'j')
            as_json = true;
        else
            for_site = true;
    }
    if (optind < argc)
        usage_error(&calibrate_command, "calibrate takes no argument such as \"%s\"", argv[optind]);

    struct settings settings;
    struct calibration calibration;
    char node_kind[NODE_KIND_SIZE], path[PATH_MAX];
    settings_load(&settings, API_PM);
    /* A finer timeline would give a fast meter more updates than its curve holds. */
    settings.sources.interval = 100 * MILLISECOND;
    if (settings.delays.given)
        warning("PM_MPI_DELAY is set. Runs that have it will use it in place of what is measured here");
    delay_paths_node_kind(settings_sysfs_root(), node_kind);
    int status = calibration_run(&calibration, &settings.sources);
    if (status == EXIT_SUCCESS)
        status = store_delays(&calibration, node_kind, for_site, path);
    const char *stored_in = status == EXIT_SUCCESS ? path : NULL;
    if (as_json && json_write(calibration_json(&calibration, node_kind, stored_in), stdout) != EXIT_SUCCESS)
        status = EXIT_FAILURE;
    if (!as_json && calibration.source_count > 0)
        calibration_print(&calibration, node_kind, stored_in);
    calibration_free(&calibration);
    return status;
}

const struct command calibrate_command = {
    .name = "calibrate",
    .summary = "measure how late this node's meters report",
    .help = "Usage: pm-mpi calibrate [OPTION]...\n"
            "Measure how late this node's meters report. The energy of short phases depends on that delay.\n"
            "It switches a load on all its CPUs on and off for about 15 s, and ends with a self-test. Run it once,\n"
            "on an idle compute node. Later runs on that kind of node find the result in ~/.config/pm_mpi.\n"
            "It fails if it stores no delay. It follows PM_MPI_SOURCES and PM_MPI_SYSFS_ROOT, as a job does.\n\n"
            "Options:\n"
            "  --site  store the result for all users, in the installation's etc/pm_mpi\n"
            "  --json  print JSON\n\n"
            "Examples:\n"
            "  srun --nodes=1 --ntasks=1 --exclusive --cpu-bind=none pm-mpi calibrate\n"
            "  pm-mpi calibrate --site\n"
            "  pm-mpi calibrate --json | jq '.sources[].delay_s'\n",
    .main = calibrate_main,
};
