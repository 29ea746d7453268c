/* The options by which report, compare and history choose the form of their answer. */
#ifndef CLI_SHARED_PRESENTATION_H
#define CLI_SHARED_PRESENTATION_H

#include "cli/shared/command.h"
#include "cli/shared/json.h"
#include "cli/shared/page.h"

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

struct presentation {
    bool as_json;
    const char *html;
    struct page page;
};

struct answer {
    void (*show)(struct page *page, const void *subject);
    json_t *(*to_json)(const void *subject);
    const void *subject;
};

/* Returns whether the option that next_option gave is one of these. */
bool presentation_take(struct presentation *presentation, const struct command *command, int option);

/* Text is printed unless JSON or a page is asked for. Returns an exit status. */
int present(struct presentation *presentation, const struct answer *answer);

#endif
