#include "core/table/moment.h"

#include <ctype.h>
#include <strings.h>

#include "core/base/memory.h"
#include "core/table/calendar.h"

enum { MAX_MOMENT_BYTES = 64, FIRST_SHORT_YEAR = 69 };

static const char user_directives[] = "YymdebBaAHIMSfpzZFT%";

/* With directives of their own: %v is a year of four or two digits, %~ one of - / . and %_ any
 * marks between words. */
static const struct {
    const char *format;
    bool order_open;
} spellings[] = {
    {"%Y%~%m%~%d", false}, {"%m%~%d%~%v", true}, {"%d%_%b%_%v", false},
    {"%b%_%d, %v", false}, {"%b%_%d %v", false},
};

static const char *const month_names[] = {"january",   "february", "march",    "april",
                                          "may",       "june",     "july",     "august",
                                          "september", "october",  "november", "december"};

struct scan {
    const char *at, *end;
    struct moment moment;
    unsigned hour, minute, second, fraction;
    int offset_minutes;
    char date_mark;
};

static bool take(struct scan *scan, char mark)
{
    bool found = scan->at < scan->end && *scan->at == mark;
    scan->at += found;
    return found;
}

static bool take_one_of(struct scan *scan, const char *marks)
{
    while (*marks)
        if (take(scan, *marks++))
            return true;
    return false;
}

static bool take_word(struct scan *scan, const char *word, size_t size)
{
    bool found = (size_t)(scan->end - scan->at) >= size && strncasecmp(scan->at, word, size) == 0;
    scan->at += found ? size : 0;
    return found;
}

static bool take_number(struct scan *scan, int fewest, int most, unsigned *number)
{
    int count = 0;
    unsigned value = 0;
    for (; count < most && scan->at + count < scan->end; count++) {
        unsigned digit = (unsigned char)scan->at[count] - (unsigned)'0';
        if (digit > 9)
            break;
        value = value * 10 + digit;
    }
    if (count < fewest)
        return false;
    scan->at += count;
    *number = value;
    return true;
}

static bool take_short_year(struct scan *scan)
{
    if (!take_number(scan, 2, 2, &scan->moment.year))
        return false;
    scan->moment.year += scan->moment.year < FIRST_SHORT_YEAR ? 2000 : 1900;
    return true;
}

static bool take_any_year(struct scan *scan)
{
    if (take_number(scan, 4, 4, &scan->moment.year))
        return true;
    scan->moment.short_year = true;
    return take_short_year(scan);
}

static bool take_month_name(struct scan *scan)
{
    if (scan->at == scan->end || !isalpha((unsigned char)*scan->at))
        return false;
    for (unsigned i = 0; i < COUNT_OF(month_names); i++) {
        if (take_word(scan, month_names[i], 3)) {
            if (!take_word(scan, month_names[i] + 3, strlen(month_names[i]) - 3) && i == 8)
                take(scan, 't');
            scan->moment.month = i + 1;
            return true;
        }
    }
    return false;
}

static bool take_weekday(struct scan *scan)
{
    const char *start = scan->at;
    while (scan->at < scan->end && isalpha((unsigned char)*scan->at))
        scan->at++;
    return scan->at > start;
}

/* Both marks of a date must be the same one. */
static bool take_date_mark(struct scan *scan)
{
    if (scan->date_mark)
        return take(scan, scan->date_mark);
    if (!take_one_of(scan, "-/."))
        return false;
    scan->date_mark = scan->at[-1];
    return true;
}

/* Digits past the nanosecond are left unread unless they are zeros. */
static bool take_fraction(struct scan *scan)
{
    const char *start = scan->at;
    if (!take_number(scan, 1, 9, &scan->fraction))
        return false;
    for (ptrdiff_t digits = scan->at - start; digits < 9; digits++)
        scan->fraction *= 10;
    while (take(scan, '0'))
        ;
    return true;
}

static bool take_half_day(struct scan *scan)
{
    bool afternoon = take_word(scan, "pm", 2);
    if (!afternoon && !take_word(scan, "am", 2))
        return false;
    scan->hour = scan->hour > 12 ? 24 : scan->hour % 12 + (afternoon ? 12 : 0);
    return true;
}

static bool take_zone(struct scan *scan)
{
    scan->moment.zoned = true;
    if (take_word(scan, "z", 1) || take_word(scan, "utc", 3) || take_word(scan, "gmt", 3))
        return true;
    unsigned hours = 0;
    unsigned minutes = 0;
    bool west = take(scan, '-');
    if ((!west && !take(scan, '+')) || !take_number(scan, 2, 2, &hours))
        return false;
    if ((take(scan, ':') || scan->at < scan->end) && !take_number(scan, 2, 2, &minutes))
        return false;
    scan->offset_minutes = (west ? -1 : 1) * (int)(hours * 60 + minutes);
    return hours < 24 && minutes < 60;
}

static bool take_format(struct scan *scan, const char *format);

static bool take_directive(struct scan *scan, char directive)
{
    struct moment *moment = &scan->moment;
    switch (directive) {
    case 'Y':
        return take_number(scan, 4, 4, &moment->year);
    case 'y':
        return take_short_year(scan);
    case 'v':
        return take_any_year(scan);
    case 'm':
        return take_number(scan, 1, 2, &moment->month);
    case 'd':
    case 'e':
        return take_number(scan, 1, 2, &moment->day);
    case 'b':
    case 'B':
        return take_month_name(scan);
    case 'a':
    case 'A':
        return take_weekday(scan);
    case 'H':
    case 'I':
        moment->has_time = true;
        return take_number(scan, 1, 2, &scan->hour);
    case 'M':
        return take_number(scan, 2, 2, &scan->minute);
    case 'S':
        return take_number(scan, 2, 2, &scan->second);
    case 'f':
        return take_fraction(scan);
    case 'p':
        return take_half_day(scan);
    case 'z':
    case 'Z':
        return take_zone(scan);
    case 'F':
        return take_format(scan, "%Y-%m-%d");
    case 'T':
        return take_format(scan, "%H:%M:%S");
    case '~':
        return take_date_mark(scan);
    case '_':
        while (take_one_of(scan, " -/."))
            ;
        return true;
    default:
        return take(scan, directive);
    }
}

static bool take_format(struct scan *scan, const char *format)
{
    for (; *format; format++) {
        bool is_directive = format[0] == '%' && format[1];
        if (!(is_directive ? take_directive(scan, *++format) : take(scan, *format)))
            return false;
    }
    return true;
}

static bool take_time(struct scan *scan)
{
    take(scan, ',');
    if (!take_one_of(scan, " Tt:"))
        return false;
    take(scan, ' ');
    if (!take_format(scan, "%H:%M"))
        return false;
    if (take(scan, ':') &&
        (!take_directive(scan, 'S') || (take_one_of(scan, ".,") && !take_fraction(scan))))
        return false;
    take(scan, ' ');
    if (take_half_day(scan))
        take(scan, ' ');
    return scan->at == scan->end || take_zone(scan);
}

static bool scan_as(struct bytes text, const char *format, struct moment *moment)
{
    struct scan scan = {.at = text.data,
                        .end = text.data + text.size,
                        .moment = {.year = 1970, .month = 1, .day = 1}};
    if (!take_format(&scan, format) ||
        (scan.at < scan.end && !scan.moment.has_time && !take_time(&scan)))
        return false;
    int64_t minutes = (int64_t)scan.hour * 60 + scan.minute - scan.offset_minutes;
    *moment = scan.moment;
    moment->micros = (minutes * 60 + scan.second) * MICROS_PER_SECOND + scan.fraction / 1000;
    moment->nanos = scan.fraction % 1000;
    return scan.at == scan.end && scan.hour < 24 && scan.minute < 60 && scan.second < 60;
}

bool moment_scan(struct bytes text, const char *format, struct moment *moment)
{
    if (text.size > MAX_MOMENT_BYTES)
        return false;
    if (format && scan_as(text, format, moment))
        return true;
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        if (scan_as(text, spellings[i].format, moment)) {
            moment->order_open = spellings[i].order_open;
            return true;
        }
    }
    return false;
}

bool moment_days(const struct moment *moment, bool day_first, int32_t *days)
{
    bool swap = moment->order_open && day_first;
    /* Year 0000 marks a missing date in some databases, and most readers cannot hold it. */
    return moment->year > 0 && calendar_days(moment->year, swap ? moment->day : moment->month,
                                             swap ? moment->month : moment->day, days);
}

const char *moment_format_unknown(const char *format)
{
    for (const char *at = strchr(format, '%'); at; at = strchr(at + 2, '%')) {
        if (!at[1] || !strchr(user_directives, at[1]))
            return at;
    }
    return NULL;
}

static size_t count_directives(const char *format, const char *directives)
{
    size_t count = 0;
    for (const char *at = strchr(format, '%'); at; at = strchr(at + 2, '%'))
        count += strchr(directives, at[1]) != NULL;
    return count;
}

const char *moment_format_mistake(const char *format)
{
    size_t months = count_directives(format, "mbBF"), minutes = count_directives(format, "MT");
    if (months > 1 || minutes > count_directives(format, "HIT"))
        return "%m is the month and %M the minute; one of them is out of place";
    if (count_directives(format, "YyF") == 0)
        return "it needs a year, as %Y or %y";
    if (count_directives(format, "deF") > months)
        return "a day needs a month, as %m or %b";
    return NULL;
}
