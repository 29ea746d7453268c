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

static void list_modules(struct row_sums *list, const struct samples *samples)
{
    for (const struct module *module = samples->modules; module < samples->modules + MAX_MODULES; module++) {
        if (module->key == 0 && module > samples->modules)
            break;
        struct module_row row = {module->key, module->size, module->modified, ""};
        text_format(row.path, sizeof row.path, "%.*s", MODULE_PATH_SIZE - 1, module->path);
        row_sums_add(list, &row);
    }
}

void site_sums_init(struct site_sums *sums)
{
    sums->sites = (struct row_sums){.row_size = sizeof(struct site_row), .add = add_site};
    sums->modules = (struct row_sums){.row_size = sizeof(struct module_row), .add = add_module};
}

void site_sums_destroy(struct site_sums *sums)
{
    row_sums_destroy(&sums->sites);
    row_sums_destroy(&sums->modules);
}

void site_sums_of_node(struct site_sums *sums, const struct attribution *attribution)
{
    row_sums_take(&sums->sites, attribution->sites.rows, attribution->sites.count);
    row_sums_settle(&sums->sites);
    list_modules(&sums->modules, &attribution->shm->samples);
}

void site_sums_reduce(struct site_sums *sums, MPI_Comm monitors)
{
    row_sums_reduce(&sums->sites, monitors);
    row_sums_reduce(&sums->modules, monitors);
}

void site_sums_write(struct site_sums *sums, int nodes, struct writer *writer)
{
    struct site_row *rows = (struct site_row *)sums->sites.rows;
    for (size_t i = 0; i < sums->sites.count; i++) {
        rows[i].module = row_sums_row_number(&sums->modules, rows[i].module_key);
        rows[i].use.time_s /= nodes;
    }
    const struct rows tables[] = {{&function_modules_table, 0, sums->modules.count, sums->modules.rows, NULL},
                                  {&function_sites_table, 0, sums->sites.count, rows, NULL}};
    writer_write(writer, tables, COUNT_OF(tables), NULL);
}
