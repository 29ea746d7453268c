#include "cli/usage/period.h"

#include "common/base/text.h"

#include <ctype.h>
#include <string.h>
#include <time.h>

enum length { YEAR, MONTH, DAY, MOMENT };

static const struct {
    const char *format;
    enum length length;
} forms[] = {{"%Y", YEAR},       {"%Y-%m", MONTH},  {"%B %Y", MONTH},           {"%Y-%m-%d", DAY},
             {"%4Y%2m%2d", DAY}, {"%d %B %Y", DAY}, {"%Y-%m-%d %H:%M", MOMENT}, {"%Y-%m-%d %H:%M:%S", MOMENT}};

static double seconds_of(struct tm date, bool is_utc)
{
    date.tm_isdst = -1;
    return (double)(is_utc ? timegm(&date) : mktime(&date));
}

/* timegm would take 31 November for 1 December. */
static bool exists(struct tm date)
{
    const int day = date.tm_mday;
    return date.tm_year >= 70 && timegm(&date) >= 0 && date.tm_mday == day;
}

bool period_parse(const char *text, struct period *period)
{
    char copy[64];
    if (!text_copy(copy, sizeof copy, text))
        return false;
    char *plain = text_trim(copy);
    for (char *letter = plain; *letter; letter++) {
        if (strchr("/.", *letter))
            *letter = '-';
        else if (strchr("Tt", *letter) && letter > plain && isdigit((unsigned char)letter[-1]))
            *letter = ' ';
    }
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        struct tm date = {.tm_mday = 1};
        const char *rest = strptime(plain, forms[i].format, &date);
        const bool is_utc = rest && !strcasecmp(rest, "Z");
        /* Without separators, only eight digits say where the month ends. */
        if (!rest || (*rest && !is_utc) || !exists(date) || (forms[i].format[1] == '4' && rest - plain != 8))
            continue;
        period->start_s = seconds_of(date, is_utc);
        date.tm_year += forms[i].length == YEAR;
        date.tm_mon += forms[i].length == MONTH;
        date.tm_mday += forms[i].length == DAY;
        period->end_s = seconds_of(date, is_utc);
        return true;
    }
    return false;
}
