/* `pm-mpi export`: its options, and the choice of a format. */
#include "cli/export/export.h"

#include "cli/report/report.h"
#include "cli/shared/output.h"
#include "common/base/text.h"

#include <string.h>
#include <unistd.h>

#define FORMATS "csv, otf2, perfetto, folded, epeec, pm3 or pm6"

static const struct format {
    const char *name;
    int (*write)(FILE *out, const void *request); /* NULL for otf2 */
} formats[] = {{"csv", export_csv},       {"otf2", NULL},          {"perfetto", export_perfetto},
               {"folded", export_folded}, {"epeec", export_epeec}, {"pm3", export_pm3},
               {"pm6", export_pm6}};

struct scan {
    const struct table *table;
    FILE *out;
    void (*take)(const void *row, void *context);
    void *context;
    uint64_t done, total;
};

static bool take_block(const void *rows, size_t count, void *context)
{
    struct scan *scan = context;
    for (size_t i = 0; i < count && scan->done < scan->total; i++, scan->done++)
        scan->take((const char *)rows + i * scan->table->row_size, scan->context);
    progress_update(scan->table->name, (double)scan->done / (double)scan->total);
    return scan->done < scan->total && !(scan->out && ferror(scan->out));
}

int export_rows(const struct result *result, const struct table *table, FILE *out,
                void (*take)(const void *row, void *context), void *context)
{
    const bool is_records = strcmp(table->name, records_table.name) == 0;
    struct scan scan = {.table = table,
                        .out = out,
                        .take = take,
                        .context = context,
                        .total = is_records ? (uint64_t)result->rows : result_reader_count(result->reader, table)};
    const bool good = result_reader_scan(result->reader, table, take_block, &scan);
    progress_update(table->name, 1);
    return good || !result->attributes.complete ? EXIT_SUCCESS : failure("the table %s is damaged", table->name);
}

static const struct format *format_named(char *name)
{
    for (size_t i = 0; name && i < COUNT_OF(formats); i++)
        if (strcasecmp(text_trim(name), formats[i].name) == 0)
            return &formats[i];
    usage_error(&export_command, "export needs --format with " FORMATS);
}

/* Most formats have no field for these flaws, so the user is told here. */
static void warn_of_flaws(const struct run_attributes *run)
{
    if (!run->complete)
        warning("the run is incomplete");
    if (run->estimated)
        warning("the run's energy is an estimate");
    if (run->coverage > 0 && run->coverage < WHOLE_COVERAGE)
        warning("the run is only partly covered by its meters");
}

static int export_main(int argc, char **argv)
{
    static const struct option options[] = {
        {"format", required_argument, NULL, 'f'}, {"output", required_argument, NULL, 'o'},
        {"table", required_argument, NULL, 't'},  {"delay", required_argument, NULL, 'd'},
        {"json", no_argument, NULL, 'j'},         {0}};
    char *name = NULL, *output = "-", *table = NULL;
    bool as_json = false;
    struct delays delays = {0};
    for (int option; (option = next_option(&export_command, argc, argv, "f:o:", options)) != OPTIONS_END;) {
        if (option == 'j')
            as_json = true;
        else if (option == 'd')
            parse_delay_option(&export_command, optarg, &delays);
        else if (option == 'f')
            name = optarg;
        else if (option == 'o' && optarg)
            output = optarg;
        else
            table = optarg;
    }
    const struct format *format = format_named(name);
    if (argc - optind != 1)
        usage_error(&export_command, "export takes one file");
    if (is_same_file(argv[optind], output))
        usage_error(&export_command, "the output would overwrite %s", argv[optind]);
    if (table && format->write != export_csv)
        usage_error(&export_command, "--table goes with --format csv");
    if (!strcmp(output, "-") && (as_json || !format->write || (format->write == export_pm6 && isatty(STDOUT_FILENO))))
        usage_error(&export_command, "%s needs -o OUT", as_json ? "--json" : format->name);

    struct result *result = load_result_or_warn(argv[optind], &delays);
    if (!result)
        return EXIT_FAILURE;
    warn_of_flaws(&result->attributes);
    const struct export_request request = {.result = result, .table = table ? text_trim(table) : records_table.name};
    int status = format->write ? output_write(output, format->write, &request) : export_otf2(output, &request);
    if (status == EXIT_SUCCESS && as_json)
        status = json_write(json_pack("{sosssosbsb}", "file", json_text(argv[optind]), "format", format->name, "output",
                                      json_text(output), "complete", result->attributes.complete, "estimated",
                                      result->attributes.estimated),
                            stdout);
    result_free(result);
    return status;
}

const struct command export_command = {
    .name = "export",
    .summary = "write a run in another tool's format",
    .help = "Usage: pm-mpi export --format FORMAT [OPTION]... FILE\n"
            "Write a run in another tool's format. A failed export leaves no file.\n\n"
            "Formats:\n"
            "  csv       one table\n"
            "  otf2      regions and power on one timeline, for Vampir; OUT is NAME.otf2, or a new folder\n"
            "  perfetto  the same, for ui.perfetto.dev\n"
            "  folded    the energy of each call path in millijoules, for flame-graph tools; it needs --functions\n"
            "  epeec     the time and energy of each variant of each region, for pm_mpi_profile_load and nanos6\n"
            "  pm3       the text log of pm_mpi_lib 3 and 4\n"
            "  pm6       the binary log of pm_mpi_lib 6; on several nodes it needs a run with PM_MPI_PER_NODE=1\n\n"
            "Options:\n"
            "  -o, --output OUT  write OUT, and not the standard output\n"
            "  --table NAME      for csv: any table of the file, or phases or functions; records unless given\n"
            "  --delay DELAY     for the energy of phases and regions: how late the meters report, as for report\n"
            "  --json            print what was written\n\n"
            "Examples:\n"
            "  pm-mpi export --format csv --table nodes -o nodes.csv run.h5\n"
            "  pm-mpi export --format otf2 -o trace.otf2 run.h5\n",
    .only_reads_runs = true,
    .main = export_main,
};
