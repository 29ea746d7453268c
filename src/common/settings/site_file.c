#include "common/settings/site_file.h"

#include "common/base/installation.h"
#include "common/base/text.h"
#include "common/settings/values.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

static struct site_file own_site;

/* A comment begins at a # that starts a word, outside quotes. */
static void cut_comment(char *line)
{
    char quote = '\0';
    for (char *letter = line; *letter; letter++) {
        if (*letter == '#' && !quote && (letter == line || isblank((unsigned char)letter[-1]))) {
            *letter = '\0';
            return;
        }
        if (*letter == quote)
            quote = '\0';
        else if (!quote && (*letter == '"' || *letter == '\'') && strchr(letter + 1, *letter))
            quote = *letter;
    }
}

/* Writes the line as an assignment. A line with no = stays a bare name, which the settings then warn of. */
static void write_assignment(char *line, char *assignment, size_t size)
{
    const char *name = text_trim(strsep(&line, "="));
    if (text_after(name, "export") && isblank((unsigned char)name[strlen("export")]))
        name += strlen("export") + strspn(name + strlen("export"), " \t");
    text_format(assignment, size, "PM_MPI_%s", text_after(name, "PM_MPI_") ? text_after(name, "PM_MPI_") : name);
    for (char *letter = assignment; *letter; letter++)
        *letter = (char)(*letter >= 'a' && *letter <= 'z' ? *letter - 'a' + 'A' : *letter);
    if (line)
        text_join(assignment, size, "=", "%s", unquote(text_trim(line)));
}

void site_file_parse(struct site_file *site, char *contents)
{
    char *room = site->text;
    site->count = 0;
    contents += text_after(contents, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    for (size_t lines = 0; contents;) {
        char *line = strsep(&contents, "\r\n");
        cut_comment(line);
        if (text_is_blank(line))
            continue;
        if (++lines > MAX_SITE_LINES) {
            site->problem = "it has over 128 settings";
            site->count = 0;
            return;
        }
        write_assignment(line, room, sizeof site->text - (size_t)(room - site->text));
        size_t place = 0;
        while (place < site->count && strncmp(site->assignments[place], room, strcspn(room, "=") + 1) != 0)
            place++;
        site->assignments[place] = room;
        site->count += place == site->count;
        room += strlen(room) + 1;
    }
}

static void read_own_site(void)
{
    static char contents[SITE_FILE_SIZE];
    const int error = errno;
    const int fd = installation_site_file("pm_mpi.conf", own_site.path)
                       ? open(own_site.path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
                       : -1;
    const ssize_t size = fd >= 0 ? read(fd, contents, sizeof contents) : -1;
    if (size < 0 && errno != ENOENT && errno != ENOTDIR)
        own_site.problem = "it can't be read";
    else if (size == sizeof contents)
        own_site.problem = "it has 64 kB or more";
    else if (size > 0 && strlen(contents) < (size_t)size)
        own_site.problem = "it is not plain text";
    else if (size > 0)
        site_file_parse(&own_site, contents);
    if (fd >= 0)
        close(fd);
    errno = error;
}

const struct site_file *site_file(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_own_site);
    return &own_site;
}

const char *site_file_getenv(const char *name)
{
    const char *value = getenv(name);
    for (size_t i = 0; !value && i < site_file()->count; i++) {
        const char *rest = text_after(site_file()->assignments[i], name);
        value = rest && *rest == '=' ? rest + 1 : NULL;
    }
    return value;
}
