#include "cli/shared/presentation.h"

#include "cli/shared/output.h"
#include "common/base/text.h"

#include <string.h>

static const char *figure_format(const struct command *command, char *given)
{
    static const char *const formats[] = {"svg", "png", "pdf"};
    given = text_trim(given);
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (strcasecmp(given + (*given == '.'), formats[i]) == 0)
            return formats[i];
    usage_error(command, "--figure-format takes svg, png or pdf, not \"%s\"", given);
}

bool presentation_take(struct presentation *presentation, const struct command *command, int option)
{
    if ((option == 'H' || option == 'F') && (!*optarg || (optarg[0] == '-' && optarg[1])))
        usage_error(command, "%s needs the name to write, not \"%s\"", option == 'H' ? "--html" : "--figures", optarg);
    presentation->as_json |= option == 'j';
    presentation->page.lists_all |= option == 'a';
    if (option == 'H')
        presentation->html = optarg;
    if (option == 'F')
        presentation->page.figure_folder = optarg;
    if (option == 'T')
        presentation->page.figure_format = figure_format(command, optarg);
    return strchr("jaHFT", option) != NULL;
}

struct showing {
    struct page *page;
    const struct answer *answer;
};

static int show(FILE *out, const void *context)
{
    const struct showing *showing = context;
    showing->page->out = out;
    showing->answer->show(showing->page, showing->answer->subject);
    page_end(showing->page);
    return EXIT_SUCCESS;
}

int present(struct presentation *presentation, const struct answer *answer)
{
    static bool has_hinted;
    struct page *page = &presentation->page;
    if (page->figure_format && !page->figure_folder)
        page->figure_folder = ".";
    if (!page->figure_format)
        page->figure_format = "svg";
    page->is_html = presentation->html != NULL;
    int status = page->figure_folder ? output_make_folder(page->figure_folder) : EXIT_SUCCESS;
    if (status == EXIT_SUCCESS && (page->is_html || page->figure_folder || !presentation->as_json))
        status = output_write(page->is_html           ? presentation->html
                              : presentation->as_json ? "/dev/null"
                                                      : "-",
                              show, &(struct showing){page, answer});
    if (page->lacks_gnuplot && !has_hinted)
        warning("there are no figures, because gnuplot is not on the PATH. Load its module, or install gnuplot-nox");
    has_hinted |= page->lacks_gnuplot;
    if (status == EXIT_SUCCESS && presentation->as_json)
        status = json_write(answer->to_json(answer->subject), stdout);
    return page->has_failed ? EXIT_FAILURE : status;
}
