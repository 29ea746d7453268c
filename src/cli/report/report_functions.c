#include "cli/report/report_functions.h"

#include "cli/report/flame_graph.h"
#include "cli/report/report_estimates.h"
#include "cli/report/report_fit.h"
#include "cli/report/report_sections.h"
#include "cli/shared/command.h"
#include "common/base/text.h"
#include "common/base/units.h"

#include <stdlib.h>

/* A source line, or what is below unknown callers, is mentioned only if it has more than this share of the time. */
#define NOTABLE_TIME_SHARE 0.01

static size_t rows_to_show(const struct document *doc, size_t count)
{
    return doc->lists_all ? count : min_size(count, SHORT_LIST);
}

static void note_cut(struct document *doc, size_t count)
{
    if (count > rows_to_show(doc, count))
        document_paragraph(doc, STYLE_PLAIN, "(--all lists %zu more)", count - SHORT_LIST);
}

static void add_function(struct text_table *table, const struct result *result, const struct function *function)
{
    const struct code_use *use = &function->row->use;
    const double *joules = function->estimate.energy_j;
    text_table_add(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s",
                   show_joules(joules[COMPONENT_TOTAL]).text, show_interval(&function->estimate).text,
                   show_percent(joules[COMPONENT_TOTAL] / result_joules(result)).text, show_seconds(use->time_s).text,
                   show_percent(use->time_s / result->last.time_s).text,
                   show_watts(joules[COMPONENT_TOTAL] / use->time_s).text, show_joules(joules[COMPONENT_CPU]).text,
                   show_joules(joules[COMPONENT_MEMORY]).text, show_joules(joules[COMPONENT_GPU]).text,
                   show_count(use->instructions).text, show_method(&function->estimate), function->row->module,
                   function->row->name);
}

static void print_self(struct document *doc, const struct result *result)
{
    const struct functions *functions = &result->functions;
    const size_t shown = min_size(functions->count, SHORT_LIST);
    bool has_unresolved = false;
    struct text_table table;
    text_table_start(&table, "energy\t95% interval\tshare\ttime\tshare\tmean "
                             "power\tCPU\tmemory\tGPU\tinstructions\t<method\t<in\t<function");
    for (size_t i = 0; i < rows_to_show(doc, functions->count); i++) {
        add_function(&table, result, functions->list[i]);
        has_unresolved |= is_notably_unresolved(result, &functions->list[i]->estimate);
    }
    table.has_names_last = true;
    if (print_section(doc, result, "Functions (self)", &table))
        document_explain(doc, "A function's energy leaves out the functions that it calls." METHODS);
    note_cut(doc, functions->count);
    explain_unresolved(doc, result, SUBJECT_FUNCTIONS, has_unresolved ? "the functions marked unresolved" : "");
    if (functions->tables.unnamed[0])
        document_paragraph(doc, STYLE_CAUTION, "Some are shown by library: %s.", functions->tables.unnamed);
    struct bar bars[SHORT_LIST];
    for (size_t i = 0; i < shown; i++)
        bars[i] = bar_of(functions->list[i]->row->name, &functions->list[i]->estimate);
    draw_bars(doc, "functions", "Energy of each function, with its 95% interval.", bars, shown);
}

static int by_falling_inclusive(const void *a, const void *b)
{
    const struct function *first = *(const struct function *const *)a, *second = *(const struct function *const *)b;
    const int by_energy =
        compare_descending(first->inclusive.energy_j[COMPONENT_TOTAL], second->inclusive.energy_j[COMPONENT_TOTAL]);
    return by_energy ? by_energy : compare_descending(first->inclusive_time_s, second->inclusive_time_s);
}

static void warn_of_unknown_callers(struct document *doc, const struct result *result)
{
    const struct call_tree *tree = &result->call_tree;
    for (const struct call_node *node = tree->nodes + 1; node < tree->nodes + tree->count; node++)
        if (node->function == NO_FUNCTION && node->parent == CALL_TREE_ROOT &&
            node->inclusive_time_s > NOTABLE_TIME_SHARE * result->last.time_s)
            document_paragraph(doc, STYLE_CAUTION,
                               "For %s of the time, not all callers were found, so inclusive energies may be too low. "
                               "That code has no unwind tables, or its calls nest too deeply.",
                               show_percent(node->inclusive_time_s / result->last.time_s).text);
}

static void print_inclusive(struct document *doc, const struct result *result)
{
    const struct functions *functions = &result->functions;
    const struct function **order = allocate(functions->tables.count + 1, sizeof(const struct function *));
    size_t count = 0;
    for (const struct function *item = functions->of_row; item < functions->of_row + functions->tables.count; item++)
        if (item->inclusive_time_s > 0)
            order[count++] = item;
    qsort(order, count, sizeof(const struct function *), by_falling_inclusive);
    struct text_table table;
    text_table_start(&table, "energy\t95% interval\tshare\tself\ttime\tmean power\t<method\t<function");
    for (size_t i = 0; i < rows_to_show(doc, count); i++) {
        const struct function *function = order[i];
        const double joules = function->inclusive.energy_j[COMPONENT_TOTAL];
        text_table_add(&table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s", show_joules(joules).text,
                       show_interval(&function->inclusive).text, show_percent(joules / result_joules(result)).text,
                       show_joules(function->estimate.energy_j[COMPONENT_TOTAL]).text,
                       show_seconds(function->inclusive_time_s).text,
                       show_watts(joules / function->inclusive_time_s).text, show_method(&function->inclusive),
                       function->row->name);
    }
    table.has_names_last = true;
    if (print_section(doc, result, "Functions (inclusive)", &table))
        document_explain(
            doc, "Here a function's energy includes the functions that it calls, and its self energy does not.");
    note_cut(doc, count);
    warn_of_unknown_callers(doc, result);
    free(order);
}

static void print_callers(struct document *doc, const struct result *result)
{
    struct text_table table;
    text_table_start(&table, "<call\tenergy\t95% interval\tshare\ttime\t<method\t<at line\t<called by");
    for (size_t i = 0; i < rows_to_show(doc, result->callers.count); i++) {
        const struct caller *caller = &result->callers.list[i];
        const double joules = caller->estimate.energy_j[COMPONENT_TOTAL];
        char lines[CALLER_LINES * (sizeof(struct line_text) + 16)] = "";
        for (const struct call_line *at = caller->lines; at < caller->lines + CALLER_LINES && at->line; at++)
            text_join(lines, sizeof lines, ", ", caller->lines[1].line ? "%s (%s)" : "%s", show_line(at->line).text,
                      show_percent(at->time_s / caller->time_s).text);
        text_table_add(&table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s", caller->call, show_joules(joules).text,
                       show_interval(&caller->estimate).text, show_percent(joules / result_joules(result)).text,
                       show_seconds(caller->time_s).text, show_method(&caller->estimate), lines,
                       caller->function ? caller->function->name : UNKNOWN_CALLERS);
    }
    if (print_section(doc, result, "Callers of MPI and library calls", &table))
        document_explain(doc, "These energies come from samples, so they leave out time in which a call slept. Where a "
                              "function makes a call at several lines, each line has its share of that time.");
    note_cut(doc, result->callers.count);
}

static int by_falling_time(const void *a, const void *b)
{
    return compare_descending((*(const struct source_line_row *const *)a)->use.time_s,
                              (*(const struct source_line_row *const *)b)->use.time_s);
}

static void print_lines(struct document *doc, const struct result *result)
{
    const struct function_tables *tables = &result->functions.tables;
    const struct source_line_row **order = allocate(tables->line_count + 1, sizeof(const struct source_line_row *));
    const double least_s = doc->lists_all ? 0 : NOTABLE_TIME_SHARE * result->last.time_s;
    size_t count = 0;
    for (const struct source_line_row *line = tables->lines; line < tables->lines + tables->line_count; line++)
        if (line->use.time_s > least_s && line->function != NO_FUNCTION)
            order[count++] = line;
    qsort(order, count, sizeof(const struct source_line_row *), by_falling_time);
    struct text_table table;
    text_table_start(&table, "<line\ttime\tshare of function\tenergy by that share\t<function");
    for (size_t i = 0; i < rows_to_show(doc, count); i++) {
        const struct function *function = &result->functions.of_row[order[i]->function];
        const double share = order[i]->use.time_s / function->row->use.time_s;
        text_table_add(&table, "%s\t%s\t%s\t%s\t%s", show_line(order[i]).text, show_seconds(order[i]->use.time_s).text,
                       show_percent(share).text, show_joules(share * function->estimate.energy_j[COMPONENT_TOTAL]).text,
                       function->row->name);
    }
    if (print_section(doc, result, "Source lines", &table))
        document_explain(doc,
                         "No meter is fast enough to measure a line. Each line is given its function's self energy in "
                         "proportion to its time.");
    note_cut(doc, count);
    free(order);
}

void print_functions(struct document *doc, const struct result *result)
{
    print_self(doc, result);
    if (result->call_tree.count > 0) {
        print_inclusive(doc, result);
        draw_flame_graph(doc, result);
        print_callers(doc, result);
    }
    print_lines(doc, result);
}
