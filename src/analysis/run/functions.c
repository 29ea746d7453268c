#include "analysis/run/functions.h"

#include "analysis/run/symbols.h"
#include "common/base/text.h"

#include <stdlib.h>
#include <string.h>

static int by_place(const void *a, const void *b)
{
    const struct site_row *first = *(struct site_row *const *)a, *second = *(struct site_row *const *)b;
    if (first->module != second->module)
        return first->module < second->module ? -1 : 1;
    return (first->offset > second->offset) - (first->offset < second->offset);
}

static int by_name(const void *a, const void *b)
{
    const struct function_row *first = a, *second = b;
    const int by_module = strcmp(first->module, second->module);
    return by_module ? by_module : strcmp(first->name, second->name);
}

static int by_falling_energy(const void *a, const void *b)
{
    const struct code_use *first = &((const struct function_row *)a)->use,
                          *second = &((const struct function_row *)b)->use;
    const int by_energy = compare_descending(first->energy_j[COMPONENT_TOTAL], second->energy_j[COMPONENT_TOTAL]);
    return by_energy ? by_energy : compare_descending(first->time_s, second->time_s);
}

/* Adds a row for each function among one module's sites. The sites come in order of address, so the sites of one symbol
 * are neighbours. */
static void name_module(struct functions *functions, const struct module_row *module, struct site_row **next,
                        struct site_row **end)
{
    const char *problem = NULL, *file = path_last_name(module->path);
    struct symbols *symbols = module->path[0] == '/' ? symbols_open(module, &problem) : NULL;
    if (problem && !functions->unnamed[0])
        text_format(functions->unnamed, sizeof functions->unnamed, "%s %s", module->path, problem);
    struct function_row *row = NULL;
    for (const char *last = NULL; next < end; next++) {
        struct site_row *site = *next;
        const char *symbol = symbols ? symbols_find(symbols, site->offset) : NULL;
        if (row && symbol == last) {
            code_use_add(&row->use, &site->use);
            site->function = row->number;
            continue;
        }
        row = &functions->rows[functions->count];
        site->function = row->number = (int32_t)functions->count++;
        row->use = site->use;
        text_copy(row->module, sizeof row->module, file);
        if (symbol)
            symbol_make_readable(symbol, row->name, sizeof row->name);
        else
            text_format(row->name, sizeof row->name, *file == '[' ? "%s" : "[%s]", *file ? file : "generated code");
        last = symbol;
    }
    symbols_close(symbols);
}

/* Gives the sites their functions' new numbers. */
static void renumber_sites(struct functions *functions, const int32_t *numbers, size_t count)
{
    for (struct site_row *site = functions->sites; site < functions->sites + functions->site_count; site++)
        site->function = site->function >= 0 && (size_t)site->function < count ? numbers[site->function] : -1;
}

/* Sorts the rows, and renumbers the sites to match. If `merges`, rows that compare equal are added into one. */
static bool sort_rows(struct functions *functions, int (*compare)(const void *, const void *), bool merges)
{
    struct function_row *rows = functions->rows;
    int32_t *numbers = calloc(functions->count + 1, sizeof *numbers);
    if (!numbers)
        return false;
    for (size_t i = 0; i < functions->count; i++)
        rows[i].number = (int32_t)i;
    qsort(rows, functions->count, sizeof *rows, compare);
    size_t kept = 0;
    for (size_t i = 0; i < functions->count; i++) {
        if (merges && kept > 0 && compare(&rows[kept - 1], &rows[i]) == 0)
            code_use_add(&rows[kept - 1].use, &rows[i].use);
        else
            rows[kept++] = rows[i];
        numbers[rows[i].number] = (int32_t)kept - 1;
    }
    renumber_sites(functions, numbers, functions->count);
    functions->count = kept;
    free(numbers);
    return true;
}

static bool name_sites(struct functions *functions, struct result_reader *reader)
{
    const size_t site_count = functions->site_count;
    size_t module_count;
    struct module_row *modules = result_reader_load(reader, &function_modules_table, &module_count);
    struct site_row **sites = calloc(site_count + 1, sizeof(struct site_row *));
    free(functions->rows);
    functions->rows = calloc(site_count + 1, sizeof *functions->rows);
    const bool good = sites && modules && functions->rows;
    for (size_t i = 0; good && i < site_count; i++)
        sites[i] = &functions->sites[i];
    if (good)
        qsort(sites, site_count, sizeof(struct site_row *), by_place);
    for (size_t first = 0, end; good && first < site_count; first = end) {
        const int32_t module = sites[first]->module;
        for (end = first; end < site_count && sites[end]->module == module;)
            end++;
        name_module(functions,
                    module >= 0 && (size_t)module < module_count ? &modules[module] : &(struct module_row){0},
                    sites + first, sites + end);
    }
    free(modules);
    free(sites);
    return good && sort_rows(functions, by_name, true);
}

bool functions_load(struct functions *functions, struct result_reader *reader)
{
    functions->were_sampled = result_reader_count(reader, &function_modules_table) > 0;
    functions->rows = result_reader_load(reader, &functions_table, &functions->count);
    functions->sites = result_reader_load(reader, &function_sites_table, &functions->site_count);
    return functions->rows && functions->sites && (functions->count > 0 || name_sites(functions, reader)) &&
           sort_rows(functions, by_falling_energy, false);
}

/* Adds the NO_SAMPLE row. `rows` always has room for one more. */
static void add_rest(struct functions *functions, const struct record *last)
{
    struct function_row rest = {.name = NO_SAMPLE,
                                .use = {.time_s = last->time_s, .cpu_time_s = NAN, .instructions = NAN}};
    memcpy(rest.use.energy_j, last->measures.energy_j, sizeof rest.use.energy_j);
    for (const struct function_row *row = functions->rows; row < functions->rows + functions->count; row++) {
        rest.use.time_s = fmax(0, rest.use.time_s - row->use.time_s);
        for (int component = 0; component < COMPONENT_COUNT; component++)
            if (!isnan(rest.use.energy_j[component] - row->use.energy_j[component]))
                rest.use.energy_j[component] = fmax(0, rest.use.energy_j[component] - row->use.energy_j[component]);
    }
    functions->rows[functions->count++] = rest;
}

/* Relabels the stretches from sites to rows. Time in which no thread ran goes to the last row, NO_SAMPLE. */
static void label_stretches(const struct functions *functions, struct fit_input *input)
{
    for (struct fit_stretch_row *row = input->stretches; row < input->stretches + input->stretch_count; row++)
        if (row->subject == SUBJECT_FUNCTIONS)
            row->label = row->label >= 0 && (size_t)row->label < functions->site_count
                             ? functions->sites[row->label].function
                             : (int32_t)functions->count - 1;
}

static int by_falling_estimate(const void *a, const void *b)
{
    const struct function *first = a, *second = b;
    const int by_energy =
        compare_descending(first->estimate.energy_j[COMPONENT_TOTAL], second->estimate.energy_j[COMPONENT_TOTAL]);
    return by_energy ? by_energy : by_falling_energy(first->row, second->row);
}

bool functions_estimate(struct functions *functions, const struct record *last, struct fit_input *input,
                        struct fit_notes *notes)
{
    if (functions->were_sampled)
        add_rest(functions, last);
    functions->list = calloc(functions->count + 1, sizeof *functions->list);
    struct estimand *estimands = calloc(functions->count + 1, sizeof *estimands);
    const bool good = functions->list && estimands;
    for (size_t i = 0; good && i < functions->count; i++) {
        functions->list[i].row = &functions->rows[i];
        estimands[i] = (struct estimand){
            .label = (int32_t)i, .direct_j = functions->rows[i].use.energy_j, .estimate = &functions->list[i].estimate};
    }
    if (good && functions->count > 0) {
        label_stretches(functions, input);
        *notes = estimate_energies(input, SUBJECT_FUNCTIONS, estimands, functions->count);
        for (size_t i = 0; i < functions->count; i++)
            estimate_widen(&functions->list[i].estimate, input->gap_j);
        qsort(functions->list, functions->count, sizeof *functions->list, by_falling_estimate);
    }
    free(estimands);
    return good;
}

void functions_free(struct functions *functions)
{
    free(functions->rows);
    free(functions->sites);
    free(functions->list);
}
