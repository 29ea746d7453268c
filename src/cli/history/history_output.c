/* The output of `pm-mpi history`: a table and a figure for each program, or JSON. */
#include "cli/history/history.h"
#include "cli/shared/plot.h"
#include "cli/shared/printable.h"
#include "common/base/text.h"
#include "common/base/units.h"

#include <string.h>

enum { PROGRAMS_DRAWN = 24 };

static const char *const what_regresses[] = {"", "energy", "time", "energy and time"};

static const char *regression_of(const struct history_entry *entry)
{
    return what_regresses[trend_regresses(&entry->energy) + 2 * trend_regresses(&entry->time)];
}

static void add_entry(struct text_table *table, const struct history *history, const struct history_entry *entry)
{
    const struct compared_run *run = entry->run;
    char per_joule[256] = "", note[128] = "";
    char per_work[80] = "";
    const struct work work = run_work(&run->attributes);
    if (work_is_known(&work) && !isnan(run->energy_j))
        text_format(per_work, sizeof per_work, "%s/%s", show_joules(run->energy_j / work.amount).text,
                    printable(work.unit).text);
    for (size_t i = 0; i < run->counts.count && run->energy_j > 0; i++)
        text_join(per_joule, sizeof per_joule, ", ", "%s %s",
                  text_trim(show_count(run->counts.list[i].total / run->energy_j).text), run->counts.list[i].name);
    if (compared_run_flaw(run))
        text_copy(note, sizeof note, compared_run_flaw(run));
    if (history_entry_regresses(entry))
        text_format(note, sizeof note, "REGRESSION in %s%s", regression_of(entry),
                    entry->energy.has_jumped || entry->time.has_jumped ? "" : ", by drift");
    const char *file = text_after(run->path, history->folder);
    file = file && *file ? file + strspn(file, "/") : run->path;
    text_table_add(table, "%.10s %.5s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s", run->attributes.start_time,
                   run->attributes.start_time + 11, printable(entry->configuration).text,
                   show_joules(run->energy_j).text, per_work, show_change(entry->energy.change).text,
                   show_seconds(run->time_s).text, show_change(entry->time.change).text,
                   isnan(run->energy_j) || !strcmp(run->basis, "whole nodes") ? "" : run->basis, per_joule, note,
                   printable(file).text);
    if (history->links && history->links[entry - history->entries])
        text_table_link(table, history->links[entry - history->entries]);
}

/* Writes a data block of sound runs for each configuration among the entries from `first` to before `end`. Returns the
 * number of blocks, and sets `configurations` to the earliest entry of each. */
static size_t put_trends(struct plot *plot, const struct history *history, size_t first, size_t end,
                         size_t *configurations)
{
    const struct history_entry *entries = history->entries;
    size_t count = 0;
    /* There are few colours, so the configurations that ran most recently are chosen. */
    for (size_t i = end; i-- > first && count < PLOT_COLOURS;)
        if (entries[i].is_latest)
            configurations[count++] = entries[i].first_alike;
    for (size_t line = 0; line < count; line++) {
        plot_put(plot, "$c%zu << END\n", line);
        for (const struct history_entry *entry = entries + first; entry < entries + end; entry++) {
            if (entry->first_alike == configurations[line] && !compared_run_flaw(entry->run) && !isnan(entry->start_s))
                plot_put(plot, "%lld %g %g %d %d\n", (long long)entry->start_s, entry->run->energy_j,
                         entry->run->time_s, trend_regresses(&entry->energy), trend_regresses(&entry->time));
        }
        plot_put(plot, "END\n");
    }
    return count;
}

/* Draws one program's runs. `number` counts the programs from 1. */
static void draw_trend(struct document *doc, const struct history *history, size_t first, size_t end, size_t number)
{
    const struct history_entry *entries = history->entries;
    double most[2] = {0}; /* energy and time, as the panels are */
    size_t sound_runs = 0, configurations[PLOT_COLOURS];
    for (const struct history_entry *entry = entries + first; entry < entries + end; entry++) {
        if (!compared_run_flaw(entry->run)) {
            most[0] = fmax(most[0], entry->run->energy_j);
            most[1] = fmax(most[1], entry->run->time_s);
            sound_runs++;
        }
    }
    struct plot plot;
    if (sound_runs < 2 || number > PROGRAMS_DRAWN || !plot_begin(&plot, doc, 440))
        return;
    const size_t lines = put_trends(&plot, history, first, end, configurations);
    const bool is_one_day =
        !strncmp(entries[first].run->attributes.start_time, entries[end - 1].run->attributes.start_time, 10);
    plot_put(&plot,
             "set xtics time 1 format '%s'\nset xtics autofreq\nset offsets graph 0.03, graph 0.03, graph 0.08, 0\nset "
             "yrange [0:*]\nset key font ',11'\n"
             "set multiplot layout 2,1 margins 0.09,0.96,0.09,%g spacing 0,0.09\n",
             is_one_day ? "%H:%M:%S" : "%d %b %y", 0.93 - 0.04 * floor((double)(lines - 1) / 2));
    for (int panel = 0; panel < 2; panel++) {
        const struct axis_unit unit = plot_unit(most[panel], panel ? "s" : "J");
        plot_put(&plot, "u = %.10e\nset ylabel '%s (%s)'\nplot ", unit.size, panel ? "Time" : "Energy", unit.name);
        for (size_t line = 0; line < lines; line++)
            plot_put(
                &plot,
                "$c%zu using 1:($%d/u) with linespoints lt %zu pt 7 ps 0.45 title %s, $c%zu using 1:($%d > 0 ? $%d/u "
                ": NaN) with points pt 6 ps 1.3 lw 1.5 lc rgb '#d00000' notitle, ",
                line, panel + 2, (line + 1) % PLOT_COLOURS + 1,
                plot_quote(entries[configurations[line]].configuration).text, line, panel + 4, panel + 2);
        plot_put(&plot, "\nunset key\n");
    }
    plot_put(&plot, "unset multiplot\n");
    char name[32];
    text_format(name, sizeof name, "trend-%zu", number);
    plot_end(&plot, name, "Energy and time of each sound run, by date in UTC. Regressions are ringed.");
}

void history_print(struct document *doc, const void *data)
{
    const struct history *history = data;
    char title[512];
    text_format(title, sizeof title, "%zu run%s under %s", history->count, plural((double)history->count),
                history->folder);
    document_begin(doc, title);
    history_print_verdict(doc, history);
    for (size_t first = 0, end, number = 1; first < history->count; first = end, number++) {
        const char *program = history->entries[first].run->program;
        struct text_table table;
        text_table_start(
            &table,
            "<date\t<configuration\tenergy\tfor its work\tchange\ttime\tchange\t<energy of\t<per joule\t<note\t<file");
        for (end = first; end < history->count && !strcmp(history->entries[end].run->program, program); end++)
            add_entry(&table, history, &history->entries[end]);
        document_heading(doc, "%s", program);
        draw_trend(doc, history, first, end, number);
        document_table(doc, NULL, &table);
    }
}

json_t *history_json(const void *data)
{
    const struct history *history = data;
    json_t *list = json_array();
    for (const struct history_entry *entry = history->entries; entry < history->entries + history->count; entry++) {
        const struct compared_run *run = entry->run;
        json_array_append_new(
            list,
            json_pack("{sosososo soso soso sbsb sosb so}", "file", json_text(run->path), "program",
                      json_text(run->program), "start_time", json_text(run->attributes.start_time), "configuration",
                      json_text(entry->configuration), "energy_j", json_measured(run->energy_j), "time_s",
                      json_measured(run->time_s), "energy_change", json_measured(entry->energy.change), "time_change",
                      json_measured(entry->time.change), "regression", history_entry_regresses(entry), "latest",
                      entry->is_latest, "flaw", json_text(compared_run_flaw(run)), "estimated",
                      run->attributes.estimated, "counters", json_counts(&run->counts, run->time_s, run->energy_j)));
        json_t *object = json_array_get(list, json_array_size(list) - 1);
        const struct work work = run_work(&run->attributes);
        json_object_update_new(object, json_pack("{sosbsoso}", "basis", json_text(run->basis), "current",
                                                 entry->is_current, "energy_drift", json_measured(entry->energy.drift),
                                                 "time_drift", json_measured(entry->time.drift)));
        json_set_work(object, &work, run->energy_j, run->time_s);
    }
    return json_pack("{sfso}", "threshold", history->threshold, "runs", list);
}
