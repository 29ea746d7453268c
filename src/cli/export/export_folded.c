/* Exports call paths in the folded format of flame-graph tools: "main;solve;kernel 1234", in millijoules. */
#include "cli/export/export.h"
#include "cli/shared/command.h"
#include "cli/shared/printable.h"

#include <stdlib.h>

/* A semicolon in a name would start another frame. */
static void put_name(FILE *out, const char *name)
{
    const struct printable shown = printable(name);
    for (const char *letter = shown.text; *letter; letter++)
        (void)fputc(*letter == ';' ? ':' : *letter, out);
}

/* `chain` has room for the deepest path. */
static void put_path(FILE *out, const struct result *result, int32_t node, int32_t *chain)
{
    const struct call_node *nodes = result->call_tree.nodes;
    size_t depth = 0;
    for (; node != CALL_TREE_ROOT; node = nodes[node].parent)
        chain[depth++] = node;
    while (depth-- > 0) {
        put_name(out, call_node_name(&nodes[chain[depth]], &result->functions));
        (void)fputc(depth > 0 ? ';' : ' ', out);
    }
}

int export_folded(FILE *out, const void *request)
{
    const struct result *result = ((const struct export_request *)request)->result;
    const struct call_tree *tree = &result->call_tree;
    if (tree->count == 0)
        return failure("the run has no call paths. They need pm-mpi run --functions, and a pm_mpi with libunwind");
    if (isnan(tree->nodes[CALL_TREE_ROOT].inclusive_j))
        return failure("the run's energy was not measured, so its call paths have none");
    int32_t *chain = allocate(tree->count, sizeof *chain);
    for (size_t i = 1; i < tree->count; i++) {
        const double millijoules = round(1000 * tree->nodes[i].estimate.energy_j[COMPONENT_TOTAL]);
        if (millijoules > 0) {
            put_path(out, result, (int32_t)i, chain);
            (void)fprintf(out, "%.0f\n", millijoules);
        }
    }
    free(chain);
    return EXIT_SUCCESS;
}
