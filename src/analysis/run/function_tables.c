#include "analysis/run/function_tables.h"

#include "common/base/text.h"
#include "common/symbols/symbols.h"

#include <stdlib.h>
#include <string.h>

/* An address to look up: a site, or the frame of a call path. */
struct place_in_code {
    int32_t module;
    int64_t offset;
    int32_t *function, *source_line; /* where the results go; the second is NULL for a site */
    const struct code_use *use;      /* NULL for a frame, whose samples are counted at their sites */
};

/* A table of functions or of source lines, and the order in which it is to be put. */
struct ordering {
    void *rows;
    size_t count, row_size, use_offset;
    int (*compare)(const void *a, const void *b);
    bool merges; /* rows that compare equal are added into one */
};

static int by_place(const void *a, const void *b)
{
    const struct place_in_code *first = a, *second = b;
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

int function_rows_by_falling_energy(const void *a, const void *b)
{
    const struct code_use *first = &((const struct function_row *)a)->use,
                          *second = &((const struct function_row *)b)->use;
    const int by_energy = compare_descending(first->energy_j[COMPONENT_TOTAL], second->energy_j[COMPONENT_TOTAL]);
    return by_energy ? by_energy : compare_descending(first->time_s, second->time_s);
}

static int by_function_and_line(const void *a, const void *b)
{
    const struct source_line_row *first = a, *second = b;
    if (first->function != second->function)
        return first->function < second->function ? -1 : 1;
    const int by_file = strcmp(first->file, second->file);
    return by_file ? by_file : (first->line > second->line) - (first->line < second->line);
}

static int by_ordering(const void *a, const void *b, void *context)
{
    const struct ordering *ordering = context;
    const char *rows = ordering->rows;
    return ordering->compare(rows + *(const size_t *)a * ordering->row_size,
                             rows + *(const size_t *)b * ordering->row_size);
}

/* Sorts the rows, and updates the count. Returns each old row's new number, for the caller to free, or NULL if memory
 * runs out. */
static int32_t *put_in_order(struct ordering *ordering)
{
    const size_t count = ordering->count, size = ordering->row_size;
    size_t *order = calloc(count + 1, sizeof *order), kept = 0;
    char *sorted = calloc(count + 1, size);
    int32_t *numbers = order && sorted ? calloc(count + 1, sizeof *numbers) : NULL;
    for (size_t i = 0; numbers && i < count; i++)
        order[i] = i;
    if (numbers)
        qsort_r(order, count, sizeof *order, by_ordering, ordering);
    for (size_t i = 0; numbers && i < count; i++) {
        const char *row = (const char *)ordering->rows + order[i] * size;
        if (ordering->merges && kept > 0 && ordering->compare(sorted + (kept - 1) * size, row) == 0)
            code_use_add((struct code_use *)(sorted + (kept - 1) * size + ordering->use_offset),
                         (const struct code_use *)(row + ordering->use_offset));
        else
            memcpy(sorted + kept++ * size, row, size);
        numbers[order[i]] = (int32_t)kept - 1;
    }
    if (numbers) {
        memcpy(ordering->rows, sorted, kept * size);
        ordering->count = kept;
    }
    free(order);
    free(sorted);
    return numbers;
}

static void renumber(int32_t *number, const int32_t *numbers, size_t count)
{
    *number = *number >= 0 && (size_t)*number < count ? numbers[*number] : -1;
}

static bool sort_functions(struct function_tables *tables, int (*compare)(const void *, const void *), bool merges)
{
    struct ordering ordering = {.rows = tables->rows,
                                .count = tables->count,
                                .row_size = sizeof *tables->rows,
                                .use_offset = offsetof(struct function_row, use),
                                .compare = compare,
                                .merges = merges};
    int32_t *numbers = put_in_order(&ordering);
    if (!numbers)
        return false;
    for (size_t i = 0; i < tables->site_count; i++)
        renumber(&tables->sites[i].function, numbers, tables->count);
    for (size_t i = 0; i < tables->path_count; i++)
        renumber(&tables->paths[i].function, numbers, tables->count);
    for (size_t i = 0; i < tables->line_count; i++)
        renumber(&tables->lines[i].function, numbers, tables->count);
    tables->count = ordering.count;
    free(numbers);
    return true;
}

static bool sort_lines(struct function_tables *tables)
{
    struct ordering ordering = {.rows = tables->lines,
                                .count = tables->line_count,
                                .row_size = sizeof *tables->lines,
                                .use_offset = offsetof(struct source_line_row, use),
                                .compare = by_function_and_line,
                                .merges = true};
    int32_t *numbers = put_in_order(&ordering);
    if (!numbers)
        return false;
    for (size_t i = 0; i < tables->path_count; i++)
        renumber(&tables->paths[i].source_line, numbers, tables->line_count);
    tables->line_count = ordering.count;
    free(numbers);
    return true;
}

/* The use of code that was never sampled: 0 for all that the run measured, and otherwise NaN. */
static struct code_use no_use(const struct function_tables *tables)
{
    struct code_use sum = {.energy_j = {NAN, NAN, NAN, NAN}};
    for (size_t i = 0; i < tables->site_count; i++)
        code_use_add(&sum, &tables->sites[i].use);
    struct code_use none = {.instructions = 0 * sum.instructions};
    for (int component = 0; component < COMPONENT_COUNT; component++)
        none.energy_j[component] = 0 * sum.energy_j[component];
    return none;
}

static void add_function(struct function_tables *tables, const char *symbol, const char *file,
                         const struct code_use *none)
{
    struct function_row *row = &tables->rows[tables->count++];
    row->use = *none;
    text_copy(row->module, sizeof row->module, file);
    if (symbol)
        symbol_make_readable(symbol, row->name, sizeof row->name);
    else
        text_format(row->name, sizeof row->name, *file == '[' ? "%s" : "[%s]", *file ? file : "generated code");
}

static void add_line(struct function_tables *tables, struct symbols *symbols, const struct place_in_code *place,
                     const struct code_use *none)
{
    int line;
    const char *file = symbols ? symbols_find_line(symbols, place->offset, &line) : NULL;
    if (!file)
        return;
    if (place->source_line)
        *place->source_line = (int32_t)tables->line_count;
    struct source_line_row *row = &tables->lines[tables->line_count++];
    *row =
        (struct source_line_row){.line = line, .function = *place->function, .use = place->use ? *place->use : *none};
    while (strlen(file) >= sizeof row->file && strchr(file, '/'))
        file = strchr(file, '/') + 1;
    text_copy(row->file, sizeof row->file, file);
}

/* The places come in order of address, so those of one symbol are neighbours. */
static void name_module(struct function_tables *tables, const struct module_row *module,
                        const struct place_in_code *first, const struct place_in_code *end, const struct code_use *none)
{
    const char *problem = NULL, *last = NULL;
    struct symbols *symbols = module->path[0] == '/' ? symbols_open(module, &problem) : NULL;
    if (problem && !tables->unnamed[0])
        text_format(tables->unnamed, sizeof tables->unnamed, "%s %s", module->path, problem);
    for (const struct place_in_code *place = first; place < end; place++) {
        const char *symbol = symbols ? symbols_find(symbols, place->offset) : NULL;
        if (place == first || symbol != last)
            add_function(tables, symbol, path_last_name(module->path), none);
        last = symbol;
        *place->function = (int32_t)tables->count - 1;
        if (place->use && tables->rows[*place->function].use.cpu_time_s == 0)
            tables->rows[*place->function].use = *place->use;
        else if (place->use)
            code_use_add(&tables->rows[*place->function].use, place->use);
        add_line(tables, symbols, place, none);
    }
    symbols_close(symbols);
}

static size_t list_places(const struct function_tables *tables, struct place_in_code *places)
{
    size_t count = 0;
    for (struct site_row *site = tables->sites; site < tables->sites + tables->site_count; site++)
        places[count++] = (struct place_in_code){
            .module = site->module, .offset = site->offset, .function = &site->function, .use = &site->use};
    for (struct call_path_row *path = tables->paths; path < tables->paths + tables->path_count; path++) {
        path->function = path->source_line = -1;
        if (path->offset != OFFSET_UNKNOWN)
            places[count++] = (struct place_in_code){.module = path->module,
                                                     .offset = path->offset,
                                                     .function = &path->function,
                                                     .source_line = &path->source_line};
    }
    qsort(places, count, sizeof *places, by_place);
    return count;
}

static bool name_places(struct function_tables *tables, struct result_reader *reader)
{
    const size_t most = tables->site_count + tables->path_count + 1;
    const struct code_use none = no_use(tables);
    size_t module_count;
    struct module_row *modules = result_reader_load(reader, &function_modules_table, &module_count);
    struct place_in_code *places = calloc(most, sizeof *places);
    free(tables->rows);
    free(tables->lines);
    tables->rows = calloc(most, sizeof *tables->rows);
    tables->lines = calloc(most, sizeof *tables->lines);
    tables->line_count = 0;
    const bool good = places && modules && tables->rows && tables->lines;
    for (size_t first = 0, end, count = good ? list_places(tables, places) : 0; first < count; first = end) {
        const int32_t module = places[first].module;
        for (end = first; end < count && places[end].module == module;)
            end++;
        name_module(tables, module >= 0 && (size_t)module < module_count ? &modules[module] : &(struct module_row){0},
                    places + first, places + end, &none);
    }
    free(modules);
    free(places);
    return good && sort_functions(tables, by_name, true);
}

bool function_tables_load(struct function_tables *tables, struct result_reader *reader)
{
    tables->were_sampled = result_reader_count(reader, &function_modules_table) > 0;
    tables->rows = result_reader_load(reader, &functions_table, &tables->count);
    tables->sites = result_reader_load(reader, &function_sites_table, &tables->site_count);
    tables->paths = result_reader_load(reader, &call_paths_table, &tables->path_count);
    tables->lines = result_reader_load(reader, &source_lines_table, &tables->line_count);
    return tables->rows && tables->sites && tables->paths && tables->lines &&
           (tables->count > 0 || name_places(tables, reader)) &&
           sort_functions(tables, function_rows_by_falling_energy, false) && sort_lines(tables);
}

void function_tables_free(struct function_tables *tables)
{
    free(tables->rows);
    free(tables->sites);
    free(tables->paths);
    free(tables->lines);
}
