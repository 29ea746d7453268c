#include "cli/shared/svg.h"

#include "cli/shared/command.h"
#include "cli/shared/document.h"
#include "cli/shared/printable.h"

#include <stdlib.h>
#include <string.h>

/* Returns what follows the element if the text starts with it, and otherwise the text. */
static const char *skip_element(const char *text, const char *start, const char *end)
{
    const char *found = strncmp(text, start, strlen(start)) == 0 ? strstr(text, end) : NULL;
    return found ? found + strlen(end) : text;
}

static void put_description(FILE *out, const char *caption)
{
    struct printable text = printable(caption), title = text;
    char *stop = strstr(title.text, ". ");
    if (stop)
        stop[1] = '\0';
    (void)fputs(" role=\"img\">\n<title>", out);
    put_escaped(out, title.text);
    (void)fputs("</title>\n<desc>", out);
    put_escaped(out, text.text);
    (void)fputs("</desc>", out);
}

char *svg_describe(const char *svg, const char *caption)
{
    char *copy;
    size_t size;
    FILE *out = open_memstream(&copy, &size);
    if (!out)
        exit(failure("out of memory"));
    const char *start = strstr(svg, "<svg"), *start_end = start ? strchr(start, '>') : NULL;
    for (const char *at = svg; *at;) {
        const char *next = skip_element(skip_element(at, "<title>", "</title>"), "<desc>", "</desc>");
        if (next == at && at == start_end)
            put_description(out, caption);
        else if (next == at && *at == '>' && at > svg && at[-1] == ']')
            (void)fputs("&gt;", out); /* XML forbids "]]>" in text, and gnuplot does not escape it */
        else if (next == at)
            (void)fputc(*at, out);
        at = next + (next == at);
    }
    if (fclose(out) != 0)
        exit(failure("out of memory"));
    return copy;
}
