#include "analysis/functions.h"

#include "analysis/symbols.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

static int by_place(const void *a, const void *b)
{
    const struct site_row *first = a, *second = b;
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
    const int by_energy = compare_falling(first->energy_j[FIGURE_TOTAL], second->energy_j[FIGURE_TOTAL]);
    return by_energy ? by_energy : compare_falling(first->time_s, second->time_s);
}

/* Its sites come by address, so those of one symbol are neighbours. */
static void name_module(struct functions *functions, const struct module_row *module, const struct site_row *site,
                        const struct site_row *end)
{
    const char *problem = NULL, *file = strrchr(module->path, '/') ? strrchr(module->path, '/') + 1 : module->path;
    struct symbols *symbols = module->path[0] == '/' ? symbols_open(module, &problem) : NULL;
    if (problem && !functions->unnamed[0])
        text_format(functions->unnamed, sizeof functions->unnamed, "%s %s", module->path, problem);
    struct function_row *row = NULL;
    for (const char *last = NULL; site < end; site++) {
        const char *symbol = symbols ? symbols_find(symbols, site->offset) : NULL;
        if (row && symbol == last) {
            code_use_add(&row->use, &site->use);
            continue;
        }
        row = &functions->rows[functions->count++];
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

static void merge_namesakes(struct functions *functions)
{
    qsort(functions->rows, functions->count, sizeof *functions->rows, by_name);
    size_t kept = 0;
    for (size_t i = 0; i < functions->count; i++) {
        if (kept > 0 && by_name(&functions->rows[kept - 1], &functions->rows[i]) == 0)
            code_use_add(&functions->rows[kept - 1].use, &functions->rows[i].use);
        else
            functions->rows[kept++] = functions->rows[i];
    }
    functions->count = kept;
}

static bool name_sites(struct functions *functions, struct reader *reader)
{
    size_t site_count, module_count;
    struct site_row *sites = reader_load(reader, &function_sites_table, &site_count);
    struct module_row *modules = reader_load(reader, &function_modules_table, &module_count);
    free(functions->rows);
    functions->rows = calloc(site_count + 1, sizeof *functions->rows);
    const bool good = sites && modules && functions->rows;
    if (good)
        qsort(sites, site_count, sizeof *sites, by_place);
    for (size_t first = 0, end; good && first < site_count; first = end) {
        const int32_t module = sites[first].module;
        for (end = first; end < site_count && sites[end].module == module;)
            end++;
        name_module(functions,
                    module >= 0 && (size_t)module < module_count ? &modules[module] : &(struct module_row){0},
                    sites + first, sites + end);
    }
    if (good)
        merge_namesakes(functions);
    free(modules);
    free(sites);
    return good;
}

bool functions_load(struct functions *functions, struct reader *reader)
{
    functions->were_sampled = reader_count(reader, &function_modules_table) > 0;
    functions->rows = reader_load(reader, &functions_table, &functions->count);
    if (!functions->rows || (functions->count == 0 && !name_sites(functions, reader)))
        return false;
    qsort(functions->rows, functions->count, sizeof *functions->rows, by_falling_energy);
    return true;
}

/* Each load leaves room for one row more. */
void functions_complete(struct functions *functions, const struct record *last)
{
    if (!functions->were_sampled)
        return;
    struct function_row rest = {.name = NO_SAMPLE,
                                .use = {.time_s = last->time_s, .cpu_time_s = NAN, .instructions = NAN}};
    memcpy(rest.use.energy_j, last->measures.energy_j, sizeof rest.use.energy_j);
    for (const struct function_row *row = functions->rows; row < functions->rows + functions->count; row++) {
        rest.use.time_s = fmax(0, rest.use.time_s - row->use.time_s);
        for (int figure = 0; figure < FIGURE_COUNT; figure++)
            if (!isnan(rest.use.energy_j[figure] - row->use.energy_j[figure]))
                rest.use.energy_j[figure] = fmax(0, rest.use.energy_j[figure] - row->use.energy_j[figure]);
    }
    functions->rows[functions->count++] = rest;
    qsort(functions->rows, functions->count, sizeof *functions->rows, by_falling_energy);
}

void functions_free(struct functions *functions)
{
    free(functions->rows);
}
