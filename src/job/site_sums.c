#include "job/site_sums.h"

#include "base/text.h"
#include "job/keyed.h"

static void add_site(void *into, const void *from)
{
    code_use_add(&((struct site_row *)into)->use, &((const struct site_row *)from)->use);
}

/* A file that differs from node to node has no one set of names. */
static void add_module(void *into, const void *from)
{
    struct module_row *sum = into;
    if (sum->size != ((const struct module_row *)from)->size)
        sum->size = -1;
}

static void list_modules(struct keyed *list, const struct samples *samples)
{
    for (const struct module *module = samples->modules; module < samples->modules + MAX_MODULES; module++) {
        struct module_row row = {module->key, module->size, module->modified, ""};
        text_format(row.path, sizeof row.path, "%.*s", MODULE_PATH_SIZE - 1, module->path);
        if (row.key != 0 || module == samples->modules)
            keyed_add(list, &row);
    }
}

void site_sums_write(const struct topology *topology, const struct ledger *ledger, struct writer *writer)
{
    struct keyed sites = {.row_size = sizeof(struct site_row), .add = add_site};
    struct keyed modules = {.row_size = sizeof(struct module_row), .add = add_module};
    keyed_merge(&sites, ledger->sites.rows, ledger->sites.count);
    list_modules(&modules, &ledger->board->samples);
    keyed_reduce(&sites, topology->monitors);
    keyed_reduce(&modules, topology->monitors);
    struct site_row *rows = (struct site_row *)sites.rows;
    for (size_t i = 0; i < sites.count; i++) {
        rows[i].module = keyed_row_number(&modules, rows[i].module_key);
        rows[i].use.time_s /= topology->nodes;
    }
    const struct rows tables[] = {{&function_modules_table, 0, modules.count, modules.rows, NULL},
                                  {&function_sites_table, 0, sites.count, rows, NULL}};
    writer_write(writer, tables, COUNT_OF(tables), NULL);
    keyed_destroy(&sites);
    keyed_destroy(&modules);
}
