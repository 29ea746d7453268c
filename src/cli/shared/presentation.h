/* The output options that report, compare and history share, and the choice between text, HTML and JSON. */
#ifndef CLI_SHARED_PRESENTATION_H
#define CLI_SHARED_PRESENTATION_H

#include "cli/shared/command.h"
#include "cli/shared/document.h"
#include "cli/shared/json.h"

// clang-format off
#define PRESENTATION_OPTIONS \
    {"json", no_argument, NULL, 'j'}, {"all", no_argument, NULL, 'a'}, {"html", required_argument, NULL, 'H'}, \
    {"figures", required_argument, NULL, 'F'}, {"figure-format", required_argument, NULL, 'T'}
// clang-format on

#define PRESENTATION_HELP                                                                                              \
    "  --json                print one JSON object, with null for what was not measured\n"                             \
    "  --html PAGE           write one self-contained page, with figures if there is gnuplot\n"                        \
    "  --figures FOLDER      save each figure in FOLDER\n"                                                             \
    "  --figure-format TYPE  svg, png or pdf; svg unless given\n"                                                      \
    "  --all                 cut no list short\n"

/* All zeros means plain text on the standard output. */
struct presentation {
    bool as_json;
    const char *html; /* the path of the page to write, or NULL */
    struct document doc;
};

/* A subcommand's result, and the two functions that render it. */
struct renderer {
    void (*print)(struct document *doc, const void *data); /* begins the document, but does not end it */
    json_t *(*to_json)(const void *data);
    const void *data;
};

/* Applies an option from next_option if it is one of PRESENTATION_OPTIONS, and returns whether it was. A bad value is a
 * usage_error. */
bool presentation_take_option(struct presentation *presentation, const struct command *command, int option);

/* Writes the HTML page, figures and JSON that were asked for. Prints plain text if neither HTML nor JSON was. Returns
 * an exit status, and prints the cause of a failure. */
int present(struct presentation *presentation, const struct renderer *renderer);

#endif
