#include "library/mpi/site_sums.h"

#include "base/text.h"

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
        if (module->key == 0 && module > samples->modules)
            break;
        struct module_row row = {module->key, module->size, module->modified, ""};
        text_format(row.path, sizeof row.path, "%.*s", MODULE_PATH_SIZE - 1, module->path);
        keyed_add(list, &row);
    }
}

void site_sums_init(struct site_sums *sums)
{
    sums->sites = (struct keyed){.row_size = sizeof(struct site_row), .add = add_site};
    sums->modules = (struct keyed){.row_size = sizeof(struct module_row), .add = add_module};
}

void site_sums_destroy(struct site_sums *sums)
{
    keyed_destroy(&sums->sites);
    keyed_destroy(&sums->modules);
}

void site_sums_of_node(struct site_sums *sums, const struct ledger *ledger)
{
    keyed_take(&sums->sites, ledger->sites.rows, ledger->sites.count);
    keyed_settle(&sums->sites);
    list_modules(&sums->modules, &ledger->board->samples);
}

void site_sums_reduce(struct site_sums *sums, MPI_Comm monitors)
{
    keyed_reduce(&sums->sites, monitors);
    keyed_reduce(&sums->modules, monitors);
}

void site_sums_write(struct site_sums *sums, int nodes, struct writer *writer)
{
    struct site_row *rows = (struct site_row *)sums->sites.rows;
    for (size_t i = 0; i < sums->sites.count; i++) {
        rows[i].module = keyed_row_number(&sums->modules, rows[i].module_key);
        rows[i].use.time_s /= nodes;
    }
    const struct rows tables[] = {{&function_modules_table, 0, sums->modules.count, sums->modules.rows, NULL},
                                  {&function_sites_table, 0, sums->sites.count, rows, NULL}};
    writer_write(writer, tables, COUNT_OF(tables), NULL);
}
