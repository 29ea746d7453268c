#include "cli/report/flame_graph.h"

#include "cli/shared/command.h"
#include "cli/shared/output.h"
#include "cli/shared/printable.h"
#include "common/base/text.h"
#include "common/base/units.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* In pixels. The font is one of fixed width, so that a name can be cut to fit its box. */
enum { WIDTH = 900, MARGIN = 6, ROW_HEIGHT = 20, FONT_SIZE = 12, PADDING = 3 };
#define LETTER_WIDTH (0.61 * FONT_SIZE)
#define NARROWEST_BOX 2.0

struct box {
    const struct call_node *node;
    double cost; /* the node's inclusive energy, or its time if the run has no energy */
    double x, next_child_x;
    int depth;
};

struct flame_graph {
    const struct result *result;
    bool by_time;
    double total;
    struct box *boxes; /* one for each node */
    int rows;
    char title[64], caption[400];
};

static double width_of(const struct flame_graph *graph, const struct box *box)
{
    return (WIDTH - 2 * MARGIN) * box->cost / graph->total;
}

static int by_depth_and_falling_cost(const void *a, const void *b)
{
    const struct box *first = *(struct box *const *)a, *second = *(struct box *const *)b;
    return first->depth != second->depth ? first->depth - second->depth : compare_descending(first->cost, second->cost);
}

static void lay_out(struct flame_graph *graph)
{
    const struct call_tree *tree = &graph->result->call_tree;
    struct box **order = allocate(tree->count, sizeof(struct box *));
    for (size_t i = 0; i < tree->count; i++) {
        const struct call_node *node = &tree->nodes[i];
        order[i] = &graph->boxes[i];
        *order[i] = (struct box){.node = node,
                                 .cost = add_measured(0, graph->by_time ? node->inclusive_time_s : node->inclusive_j),
                                 .x = MARGIN,
                                 .next_child_x = MARGIN,
                                 .depth = i == CALL_TREE_ROOT ? 0 : graph->boxes[node->parent].depth + 1};
    }
    qsort(order, tree->count, sizeof(struct box *), by_depth_and_falling_cost);
    for (size_t i = 1; i < tree->count; i++) {
        struct box *box = order[i], *parent = &graph->boxes[box->node->parent];
        box->x = box->next_child_x = parent->next_child_x;
        parent->next_child_x += width_of(graph, box);
        graph->rows = width_of(graph, box) >= NARROWEST_BOX ? box->depth + 1 : graph->rows;
    }
    free(order);
}

static const char *colour_of(const struct call_node *node, const struct result *result)
{
    static const char *const warm[] = {"#f6c177", "#f2b08a", "#f5d58a", "#eeb9a0"};
    const struct function_row *rows = result->functions.tables.rows;
    if (node->function == NO_FUNCTION || strcmp(rows[node->function].name, NO_SAMPLE) == 0)
        return "#dcdfe4";
    for (const struct call_node *above = node; above != result->call_tree.nodes;
         above = &result->call_tree.nodes[above->parent])
        if (above->function != NO_FUNCTION &&
            (text_after(rows[above->function].name, "MPI_") || text_after(rows[above->function].name, "PMPI_")))
            return "#a9d1ec";
    return warm[text_hash(0, rows[node->function].name) % COUNT_OF(warm)];
}

/* A name that is too long loses its arguments, then its outer namespaces, and then its end. */
static void put_label(FILE *out, const char *name, size_t letters)
{
    char label[sizeof(struct printable)], *start = label;
    text_copy(label, sizeof label, name);
    if (strlen(label) > letters)
        label[1 + strcspn(label + 1, "(<")] = '\0';
    while (strlen(start) > letters && strstr(start, "::"))
        start = strstr(start, "::") + 2;
    char shown[sizeof label];
    const bool fits = strlen(start) <= letters;
    text_copy(shown, fits ? sizeof shown : letters - 1, start);
    put_escaped(out, shown);
    (void)fputs(fits ? "" : "..", out);
}

static void put_box(FILE *out, const struct flame_graph *graph, const struct box *box)
{
    const struct result *result = graph->result;
    const struct printable name =
        printable(box->depth ? call_node_name(box->node, &result->functions) : "the whole run");
    const double width = width_of(graph, box);
    const int y = MARGIN + box->depth * ROW_HEIGHT;
    (void)fputs("<g><title>", out);
    put_escaped(out, name.text);
    (void)fprintf(out, ": %s, %s</title><rect x=\"%.2f\" y=\"%d\" width=\"%.2f\" height=\"%d\" fill=\"%s\"/>",
                  graph->by_time ? show_seconds(box->cost).text : show_joules(box->cost).text,
                  show_percent(box->cost / graph->total).text, box->x, y, width - fmin(1, width / 4), ROW_HEIGHT - 1,
                  colour_of(box->node, result));
    const size_t letters = (size_t)fmax(0, (width - 2 * PADDING) / LETTER_WIDTH);
    if (letters >= sizeof "a..") {
        (void)fprintf(out, "<text x=\"%.2f\" y=\"%d\">", box->x + PADDING, y + ROW_HEIGHT - 6);
        put_label(out, name.text, letters);
        (void)fputs("</text>", out);
    }
    (void)fputs("</g>\n", out);
}

static int write_svg(FILE *out, const void *context)
{
    const struct flame_graph *graph = context;
    (void)fprintf(out,
                  "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %d\" role=\"img\" font-size=\"%d\" "
                  "font-family=\"'DejaVu Sans Mono',Menlo,Consolas,monospace\" fill=\"#1c2430\">\n"
                  "<title>%s</title><desc>%s</desc><rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
                  WIDTH, 2 * MARGIN + graph->rows * ROW_HEIGHT, FONT_SIZE, graph->title, graph->caption);
    for (const struct box *box = graph->boxes; box < graph->boxes + graph->result->call_tree.count; box++)
        if (width_of(graph, box) >= NARROWEST_BOX)
            put_box(out, graph, box);
    (void)fputs("</svg>\n", out);
    return EXIT_SUCCESS;
}

static void put_in_page(struct document *doc, const struct flame_graph *graph)
{
    char *svg = NULL;
    size_t size;
    FILE *out = open_memstream(&svg, &size);
    if (out && write_svg(out, graph) == EXIT_SUCCESS && fclose(out) == 0)
        document_figure(doc, svg, graph->caption);
    free(svg);
}

void draw_flame_graph(struct document *doc, const struct result *result)
{
    const struct call_node *root = result->call_tree.nodes;
    struct flame_graph graph = {.result = result, .by_time = isnan(root->inclusive_j), .rows = 1};
    graph.total = graph.by_time ? root->inclusive_time_s : root->inclusive_j;
    if (!(graph.total > 0) || (!doc->is_html && !doc->figure_folder))
        return;
    const char *cost = graph.by_time ? "time" : "energy";
    text_format(graph.title, sizeof graph.title, "Flame graph of %s%s.",
                result->attributes.estimated && !graph.by_time ? "estimated " : "", cost);
    text_format(graph.caption, sizeof graph.caption,
                "%s Each box is a function, below the function that called it. Its width is its %s, with all that it "
                "calls. Blue boxes are in MPI. Point at a box for its full name and %s.",
                graph.title, cost, cost);
    graph.boxes = allocate(result->call_tree.count, sizeof *graph.boxes);
    lay_out(&graph);
    if (doc->is_html)
        put_in_page(doc, &graph);
    char path[PATH_MAX];
    if (doc->figure_folder && text_format(path, sizeof path, "%s/call_paths.svg", doc->figure_folder))
        doc->has_failed |= output_write(path, write_svg, &graph) != EXIT_SUCCESS;
    free(graph.boxes);
}
