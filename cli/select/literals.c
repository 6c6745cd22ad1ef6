#include "select/literals.h"

#include <ctype.h>
#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>
#include <time.h>

#include "support/buffer.h"

enum {
    SECOND_NS = 1000000000,
};

/* A kB has 1,024 bytes, as in the JDK's output and ours. Only the sizes may be in either case. */
static const struct unit {
    const char *name;
    enum dimension dimension;
    long double factor;
} units[] = {
    {"ns", DIMENSION_TIME, 1},         {"us", DIMENSION_TIME, 1e3L},      {"\xc2\xb5s", DIMENSION_TIME, 1e3L},
    {"ms", DIMENSION_TIME, 1e6L},      {"s", DIMENSION_TIME, 1e9L},       {"m", DIMENSION_TIME, 60e9L},
    {"min", DIMENSION_TIME, 60e9L},    {"h", DIMENSION_TIME, 3600e9L},    {"d", DIMENSION_TIME, 86400e9L},
    {"B", DIMENSION_BYTES, 1},         {"bytes", DIMENSION_BYTES, 1},     {"kB", DIMENSION_BYTES, 0x1p10L},
    {"KiB", DIMENSION_BYTES, 0x1p10L}, {"MB", DIMENSION_BYTES, 0x1p20L},  {"MiB", DIMENSION_BYTES, 0x1p20L},
    {"GB", DIMENSION_BYTES, 0x1p30L},  {"GiB", DIMENSION_BYTES, 0x1p30L}, {"TB", DIMENSION_BYTES, 0x1p40L},
    {"TiB", DIMENSION_BYTES, 0x1p40L}, {"%", DIMENSION_SHARE, 0.01L},
};

static const struct unit *find_unit(const char *name, size_t length)
{
    for (const struct unit *unit = units; unit < units + sizeof units / sizeof *units; unit++) {
        if (strlen(unit->name) == length &&
            (unit->dimension == DIMENSION_BYTES ? strncasecmp : strncmp)(unit->name, name, length) == 0)
            return unit;
    }
    return NULL;
}

/* One number with its unit, if it has one. Returns what follows, or NULL. */
static const char *parse_term(const char *at, struct quantity *term)
{
    char *end;
    if (!isdigit((unsigned char)at[*at == '.']))
        return NULL;
    *term = (struct quantity){strtold(at, &end), DIMENSION_NONE};
    at = end + strspn(end, " ");
    size_t length = strcspn(at, "0123456789. ");
    const struct unit *unit = find_unit(at, length);
    if (unit)
        *term = (struct quantity){term->amount * unit->factor, unit->dimension};
    if (term->dimension == DIMENSION_TIME)
        term->amount = roundl(term->amount); /* 0.1 s has no exact binary form */
    return (unit || length == 0) && isfinite(term->amount) ? at + length + strspn(at + length, " ") : NULL;
}

bool parse_quantity(const char *text, struct quantity *quantity)
{
    struct quantity sum;
    const char *at = parse_term(text + (*text == '-' || *text == '+'), &sum);
    while (at && *at) {
        struct quantity term;
        at = parse_term(at, &term);
        if (!at || sum.dimension != DIMENSION_TIME || term.dimension != DIMENSION_TIME)
            return false;
        sum.amount += term.amount;
    }
    if (at)
        *quantity = (struct quantity){*text == '-' ? -sum.amount : sum.amount, sum.dimension};
    return at != NULL;
}

/* The next two return what follows, or NULL. */
static const char *parse_date(const char *at, int64_t *seconds)
{
    struct tm date = {0};
    const char *end = strptime(at, "%Y-%m-%d", &date);
    int day = date.tm_mday;
    *seconds = timegm(&date);
    return date.tm_mday == day ? end : NULL; /* February 30 would have become a day in March */
}

static const char *parse_time_of_day(const char *at, int64_t *ns)
{
    struct tm time = {0};
    at = strptime(at, "%H:%M", &time);
    bool has_seconds = at && *at == ':';
    if (has_seconds)
        at = strptime(at, ":%S", &time);
    *ns = (int64_t)(time.tm_hour * 3600 + time.tm_min * 60 + time.tm_sec) * SECOND_NS;
    if (at && has_seconds && (*at == '.' || *at == ',')) {
        for (int64_t place = SECOND_NS; isdigit((unsigned char)*++at);)
            *ns += (*at - '0') * (place /= 10);
    }
    return at;
}

bool parse_moment(const char *text, struct moment *moment)
{
    if (*text == '+' || *text == '-') {
        struct quantity offset;
        if (!parse_quantity(text, &offset) || (offset.dimension != DIMENSION_TIME && offset.amount != 0))
            return false;
        *moment = (struct moment){*text == '+' ? MOMENT_AFTER_START : MOMENT_BEFORE_END,
                                  saturated(fabsl(offset.amount))};
        return true;
    }
    int64_t date_s = 0;
    int64_t time_ns = 0;
    enum moment_kind kind = MOMENT_LOCAL;
    const char *at = parse_date(text, &date_s);
    if (at && (*at == 'T' || *at == ' ')) {
        at = parse_time_of_day(at + 1, &time_ns);
        struct tm zone = {0};
        if (at && *at) {
            at = strptime(at, "%z", &zone);
            kind = MOMENT_UTC;
        }
        date_s -= zone.tm_gmtoff;
    } else if (!at) {
        at = parse_time_of_day(text, &time_ns);
        date_s = 0;
        if (at && strncmp(at, " (", 2) == 0)
            at = (at = parse_date(at + 2, &date_s)) && *at == ')' ? at + 1 : NULL;
        else
            kind = MOMENT_OF_DAY;
    }
    if (!at || *at)
        return false;
    *moment = (struct moment){kind, saturated((long double)date_s * SECOND_NS + (long double)time_ns)};
    return true;
}

/* The first character tells whether the rest is plain text, which is much quicker to compare. */
char *glob_compile(const char *text)
{
    bool is_plain = !strpbrk(text, "*?");
    struct buffer glob = {0};
    put_char(&glob, is_plain ? '=' : '~');
    for (; *text; text++) {
        put(&glob, !is_plain && (*text == '[' || *text == '\\') ? "\\" : "");
        put_char(&glob, *text);
    }
    buffer_text(&glob);
    return glob.data;
}

bool glob_matches(const char *glob, const char *text)
{
    return *glob == '=' ? strcmp(glob + 1, text) == 0 : fnmatch(glob + 1, text, 0) == 0;
}
