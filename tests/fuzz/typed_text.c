/* A libFuzzer target: any text that a user types gives a result within its bounds, or is refused. */
#include "agent/share/visible_devices.h"
#include "cli/tune/choices.h"
#include "cli/usage/period.h"
#include "common/base/text.h"
#include "common/settings/job_identity.h"
#include "common/settings/program_name.h"
#include "common/settings/site_file.h"
#include "common/settings/tags.h"
#include "common/settings/work.h"

#include <stdlib.h>
#include <string.h>

static bool check_site_file(char *text)
{
    static struct site_file site;
    site = (struct site_file){0};
    site_file_parse(&site, text);
    for (size_t i = 0; i < site.count; i++)
        if (!text_after(site.assignments[i], "PM_MPI_"))
            return false;
    return site.count <= MAX_SITE_LINES;
}

static bool check_tags(char *text)
{
    char tags[TAGS_SIZE] = "";
    return tags_parse(text, tags) ? !tags[0] || strchr(tags, '=') : !tags[0];
}

static bool check_program(char *text)
{
    static struct command_line line;
    const char *patterns = strsep(&text, "\n");
    command_line_split(&line, text ? text : patterns);
    /* Each star multiplies the time that the C library takes to match. */
    if (strchr(patterns, '*') == strrchr(patterns, '*'))
        program_matches(line.words, patterns);
    return !strchr(program_name(line.words), '/');
}

static bool check_period(char *text)
{
    struct period period;
    return !period_parse(text, &period) || (period.start_s <= period.end_s && period.end_s - period.start_s < 4e7);
}

static bool check_work(char *text)
{
    struct work work = {0};
    return work_parse(text, &work) ? work_is_known(&work) && work_in(&work, work.unit) == work.amount : !work.unit[0];
}

static bool check_choices(char *text)
{
    static struct choices choices;
    choices.count = 0;
    for (char *option; (option = strsep(&text, "\n"));)
        choices_add(&choices, option);
    const int settings = choices_count_settings(&choices);
    return settings >= 1 && settings <= MAX_SETTINGS &&
           (choices.count == 0 || choices_label(&choices, settings - 1).text[0]);
}

static bool check_visible_devices(char *text)
{
    static struct visible_devices devices;
    devices = (struct visible_devices){.list = {{0, "GPU-ab12"}, {1, "GPU-ab34"}, {2, ""}}, .count = 3};
    visible_devices_select(&devices, text);
    for (size_t i = 0; i < devices.count; i++)
        if (devices.list[i].sensor > 2)
            return false;
    return devices.count <= MAX_VISIBLE_DEVICES;
}

static bool check_task_counts(char *text)
{
    return job_identity_count_at(text, (unsigned char)text[0]) >= 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static bool (*const checks[])(char *) = {check_site_file, check_tags,    check_program,         check_period,
                                             check_work,      check_choices, check_visible_devices, check_task_counts};
    if (size == 0 || size > SITE_FILE_SIZE)
        return 0;
    char *text = strndup((const char *)data + 1, size - 1);
    if (!checks[data[0] % COUNT_OF(checks)](text))
        abort();
    free(text);
    return 0;
}
