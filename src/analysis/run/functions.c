#include "analysis/run/functions.h"

#include "common/shm/samples.h"

#include <stdlib.h>
#include <string.h>

/* Code that no sample hit has, 19 times in 20, less than the time of this many samples. */
enum { UNSEEN_SAMPLES = 3 };

/* Adds the NO_SAMPLE row. */
static void add_rest(struct function_tables *tables, const struct record *last)
{
    struct function_row rest = {.name = NO_SAMPLE,
                                .use = {.time_s = last->time_s, .cpu_time_s = NAN, .instructions = NAN}};
    memcpy(rest.use.energy_j, last->measures.energy_j, sizeof rest.use.energy_j);
    for (const struct function_row *row = tables->rows; row < tables->rows + tables->count; row++)
        code_use_take(&rest.use, &row->use);
    tables->rows[tables->count++] = rest;
}

/* Relabels the stretches from sites to rows. Time in which no thread ran goes to the last row, NO_SAMPLE. */
static void label_stretches(const struct function_tables *tables, struct fit_input *input)
{
    for (struct fit_stretch_row *row = input->stretches; row < input->stretches + input->stretch_count; row++)
        if (row->subject == SUBJECT_FUNCTIONS)
            row->label = row->label >= 0 && (size_t)row->label < tables->site_count ? tables->sites[row->label].function
                                                                                    : (int32_t)tables->count - 1;
}

static int by_falling_estimate(const void *a, const void *b)
{
    const struct function *first = *(const struct function *const *)a, *second = *(const struct function *const *)b;
    const int by_energy =
        compare_descending(first->estimate.energy_j[COMPONENT_TOTAL], second->estimate.energy_j[COMPONENT_TOTAL]);
    return by_energy ? by_energy : function_rows_by_falling_energy(first->row, second->row);
}

/* For a function that was seen only as a caller. */
static struct estimate never_sampled(const struct record *last)
{
    struct estimate estimate = {.method = METHOD_DIRECT};
    for (int component = 0; component < COMPONENT_COUNT; component++) {
        const double joules = last->measures.energy_j[component];
        estimate.energy_j[component] = estimate.low_j[component] = 0 * joules;
        estimate.high_j[component] = joules * fmin(1, UNSEEN_SAMPLES * to_seconds(SAMPLE_PERIOD) / last->time_s);
    }
    return estimate;
}

static void find_hottest_lines(struct functions *functions)
{
    const struct function_tables *tables = &functions->tables;
    for (const struct source_line_row *line = tables->lines; line < tables->lines + tables->line_count; line++) {
        struct function *function = line->function >= 0 ? &functions->of_row[line->function] : NULL;
        if (function && line->use.time_s > (function->hottest_line ? function->hottest_line->use.time_s : 0))
            function->hottest_line = line;
    }
}

bool functions_estimate(struct functions *functions, const struct record *last, struct fit_input *input,
                        struct fit_notes *notes)
{
    struct function_tables *tables = &functions->tables;
    if (tables->were_sampled)
        add_rest(tables, last);
    functions->of_row = calloc(tables->count + 1, sizeof *functions->of_row);
    functions->list = calloc(tables->count + 1, sizeof(const struct function *));
    struct estimand *estimands = calloc(tables->count + 1, sizeof *estimands);
    const bool good = functions->of_row && functions->list && estimands;
    for (size_t i = 0; good && i < tables->count; i++) {
        struct function *function = &functions->of_row[i];
        *function = (struct function){.row = &tables->rows[i],
                                      .estimate = never_sampled(last),
                                      .inclusive = NO_ESTIMATE,
                                      .inclusive_time_s = NAN};
        if (function->row->use.cpu_time_s == 0)
            continue;
        estimands[functions->count] = (struct estimand){
            .label = (int32_t)i, .direct_j = function->row->use.energy_j, .estimate = &function->estimate};
        functions->list[functions->count++] = function;
    }
    if (good && functions->count > 0) {
        label_stretches(tables, input);
        *notes = estimate_energies(input, SUBJECT_FUNCTIONS, estimands, functions->count);
        for (size_t i = 0; i < functions->count; i++)
            estimate_widen(estimands[i].estimate, input->gap_j);
        qsort(functions->list, functions->count, sizeof(const struct function *), by_falling_estimate);
        find_hottest_lines(functions);
    }
    free(estimands);
    return good;
}

void functions_free(struct functions *functions)
{
    function_tables_free(&functions->tables);
    free(functions->of_row);
    free(functions->list);
}
