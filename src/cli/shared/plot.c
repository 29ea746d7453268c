#include "cli/shared/plot.h"

#include "cli/shared/command.h"
#include "cli/shared/output.h"
#include "cli/shared/printable.h"
#include "cli/shared/svg.h"
#include "common/base/text.h"

#include <ctype.h>
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WIDTH = 900, PIXELS_PER_INCH = 128, LONGEST_LABEL = 44 };

/* Okabe and Ito's colours, which colour-blind readers can tell apart. */
static const char common_style[] =
    "set encoding utf8\n"
    "set linetype 1 lc rgb '#1c2430'\nset linetype 2 lc rgb '#0072b2'\n"
    "set linetype 3 lc rgb '#009e73'\nset linetype 4 lc rgb '#e69f00'\n"
    "set linetype 5 lc rgb '#d55e00'\nset linetype 6 lc rgb '#cc79a7'\n"
    "set linetype 7 lc rgb '#56b4e9'\nset linetype 8 lc rgb '#8c8c8c'\n"
    "set linetype cycle 8\n"
    "set border 3 lc rgb '#5a6675'\nset tics nomirror out scale 0.5 textcolor rgb '#1c2430'\n"
    "set grid ytics lt 1 lc rgb '#e3e7ec'\nset style fill solid 1 noborder\n"
    "set xtics offset 0,0.3\nset xlabel offset 0,0.8\n"
    "set key above left Left reverse samplen 1.5 width 1\nset format '%.10g'\n";

struct bytes {
    char *data;
    size_t size;
};

/* Returns the descriptor of an unnamed file that holds both texts, or -1. */
static int memory_file(const char *terminal, const char *script)
{
    const int fd = memfd_create("plot", MFD_CLOEXEC);
    if (fd >= 0 && (dprintf(fd, "%s%s", terminal, script) < 0 || lseek(fd, 0, SEEK_SET) != 0)) {
        close(fd);
        return -1;
    }
    return fd;
}

static struct bytes read_whole(int fd)
{
    struct bytes bytes = {.size = (size_t)max_i64(0, lseek(fd, 0, SEEK_END))};
    bytes.data = allocate(bytes.size + 1, 1);
    bytes.size = (size_t)max_i64(0, pread(fd, bytes.data, bytes.size, 0));
    return bytes;
}

static void choose_terminal(char *command, size_t size, const char *format, int height)
{
    if (!strcmp(format, "svg"))
        text_format(command, size, "set terminal svg size %d,%d dynamic font 'sans-serif,13'", WIDTH, height);
    else if (!strcmp(format, "png"))
        text_format(command, size,
                    "set terminal pngcairo size %d,%d font 'sans,10' fontscale 2 linewidth 2 pointscale 2", 2 * WIDTH,
                    2 * height);
    else
        text_format(command, size,
                    "set terminal pdfcairo size %.2fin,%.2fin font 'sans,11' linewidth 0.7 pointscale 0.6",
                    (double)WIDTH / PIXELS_PER_INCH, (double)height / PIXELS_PER_INCH);
    text_join(command, size, " ", "noenhanced background rgb 'white'\n");
}

/* Returns the image, whose data the caller frees. The data is NULL if gnuplot is missing, or after a warning if it
 * fails. */
static struct bytes run_gnuplot(const struct plot *plot, const char *name, const char *format)
{
    char terminal[256];
    choose_terminal(terminal, sizeof terminal, format, plot->height);
    /* gnuplot's stdin, stdout and stderr. */
    const int streams[] = {memory_file(terminal, plot->text), memory_file("", ""), memory_file("", "")};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < (int)COUNT_OF(streams); i++)
        posix_spawn_file_actions_adddup2(&actions, streams[i], i);
    pid_t process;
    int status = -1;
    plot->doc->lacks_gnuplot =
        posix_spawnp(&process, "gnuplot", &actions, NULL,
                     (char *[]){"gnuplot", "--default-settings", "/dev/stdin", NULL}, environ) != 0;
    if (!plot->doc->lacks_gnuplot)
        waitpid(process, &status, 0);
    const struct bytes result = read_whole(streams[status == 0 ? 1 : 2]);
    if (status != 0 && !plot->doc->lacks_gnuplot)
        warning("gnuplot could not draw the figure \"%s\" as %s: %s", name, format,
                printable(text_trim(result.data)).text);
    if (status != 0)
        free(result.data);
    posix_spawn_file_actions_destroy(&actions);
    for (size_t i = 0; i < COUNT_OF(streams); i++)
        close(streams[i]);
    return status == 0 ? result : (struct bytes){0};
}

static struct bytes draw(const struct plot *plot, const char *name, const char *format, const char *caption)
{
    struct bytes image = run_gnuplot(plot, name, format);
    if (image.data && strcmp(format, "svg") == 0) {
        char *described = svg_describe(image.data, caption);
        free(image.data);
        image = (struct bytes){.data = described, .size = strlen(described)};
    }
    return image;
}

bool plot_begin(struct plot *plot, struct document *doc, int height)
{
    if ((!doc->is_html && !doc->figure_folder) || doc->lacks_gnuplot)
        return false;
    *plot = (struct plot){.doc = doc, .height = height};
    plot->script = open_memstream(&plot->text, &plot->size);
    return plot->script && fputs(common_style, plot->script) >= 0;
}

void plot_put(struct plot *plot, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vfprintf(plot->script, format, arguments);
    va_end(arguments);
}

static int write_bytes(FILE *out, const void *context)
{
    const struct bytes *bytes = context;
    (void)fwrite(bytes->data, 1, bytes->size, out);
    return EXIT_SUCCESS;
}

void plot_end(struct plot *plot, const char *name, const char *caption)
{
    struct document *doc = plot->doc;
    (void)fclose(plot->script);
    if (doc->is_html) {
        const struct bytes svg = draw(plot, name, "svg", caption);
        if (svg.data && strstr(svg.data, "<svg"))
            document_figure(doc, strstr(svg.data, "<svg"), caption);
        free(svg.data);
    }
    if (doc->figure_folder) {
        char path[PATH_MAX];
        text_format(path, sizeof path, "%s/%s.%s", doc->figure_folder, name, doc->figure_format);
        const struct bytes file = draw(plot, name, doc->figure_format, caption);
        doc->has_failed |= !file.data || output_write(path, write_bytes, &file) != EXIT_SUCCESS;
        free(file.data);
    }
    if (doc->lacks_gnuplot && doc->is_html)
        document_paragraph(doc, STYLE_CAUTION, NO_FIGURES_NOTE);
    free(plot->text);
}

/* Every ASCII character but a letter is written in octal, so that gnuplot's scanner sees no quote, macro or shell
 * command. A plain digit would be read as part of the escape before it. */
static struct quoted quote(const char *text, bool doubles_percent)
{
    char shown[LONGEST_LABEL + sizeof "..."];
    if (!text_copy(shown, LONGEST_LABEL + 1, printable(text).text))
        text_join(shown, sizeof shown, "", "...");
    struct quoted quoted = {"\""};
    for (const unsigned char *letter = (const unsigned char *)shown; *letter; letter++)
        for (int i = 0; i <= (doubles_percent && *letter == '%'); i++)
            text_join(quoted.text, sizeof quoted.text, "", *letter > 0x7F || isalpha(*letter) ? "%c" : "\\%03o",
                      *letter);
    text_join(quoted.text, sizeof quoted.text, "", "\"");
    return quoted;
}

struct quoted plot_quote(const char *text)
{
    return quote(text, false);
}

struct quoted plot_quote_tic(const char *text)
{
    return quote(text, true);
}

struct axis_unit plot_unit(double greatest, const char *symbol)
{
    static const char *const prefixes[] = {"u", "m", "", "k", "M", "G", "T"};
    if (!strcmp(symbol, "s") && greatest >= 2)
        return greatest >= 7200 ? (struct axis_unit){3600, "h"} : (struct axis_unit){1, "s"};
    struct axis_unit unit = {1e-6, ""};
    size_t prefix = 0;
    for (; prefix + 1 < COUNT_OF(prefixes) && (greatest > 0 ? greatest : 10) >= 2000 * unit.size; prefix++)
        unit.size *= 1000;
    text_format(unit.name, sizeof unit.name, "%s%s", prefixes[prefix], symbol);
    return unit;
}
