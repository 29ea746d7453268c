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

bool presentation_take_option(struct presentation *presentation, const struct command *command, int option)
{
    if ((option == 'H' || option == 'F') && (!*optarg || (optarg[0] == '-' && optarg[1])))
        usage_error(command, "%s needs the name to write, not \"%s\"", option == 'H' ? "--html" : "--figures", optarg);
    presentation->as_json |= option == 'j';
    presentation->doc.lists_all |= option == 'a';
    if (option == 'H')
        presentation->html = optarg;
    if (option == 'F')
        presentation->doc.figure_folder = optarg;
    if (option == 'T')
        presentation->doc.figure_format = figure_format(command, optarg);
    return strchr("jaHFT", option) != NULL;
}

struct rendering {
    struct document *doc;
    const struct renderer *renderer;
};

static int write_document(FILE *out, const void *context)
{
    const struct rendering *rendering = context;
    rendering->doc->out = out;
    rendering->renderer->print(rendering->doc, rendering->renderer->data);
    document_end(rendering->doc);
    return EXIT_SUCCESS;
}

static const char *document_path(const struct presentation *presentation)
{
    if (presentation->html)
        return presentation->html;
    /* With --json and --figures, the document is written only so that its figures are drawn. */
    return presentation->as_json ? "/dev/null" : "-";
}

int present(struct presentation *presentation, const struct renderer *renderer)
{
    static bool has_warned;
    struct document *doc = &presentation->doc;
    if (doc->figure_format && !doc->figure_folder)
        doc->figure_folder = ".";
    if (!doc->figure_format)
        doc->figure_format = "svg";
    doc->is_html = presentation->html != NULL;
    int status = doc->figure_folder ? output_make_folder(doc->figure_folder) : EXIT_SUCCESS;
    if (status == EXIT_SUCCESS && (doc->is_html || doc->figure_folder || !presentation->as_json))
        status = output_write(document_path(presentation), write_document, &(struct rendering){doc, renderer});
    if (doc->lacks_gnuplot && !has_warned)
        warning("there are no figures, because gnuplot is not on the PATH. Load its module, or install gnuplot-nox");
    has_warned |= doc->lacks_gnuplot;
    if (status == EXIT_SUCCESS && presentation->as_json)
        status = json_write(renderer->to_json(renderer->data), stdout);
    return doc->has_failed ? EXIT_FAILURE : status;
}
