/* Amounts, times and wildcard patterns, as users write them. */
#ifndef JFRC_CLI_LITERALS_H
#define JFRC_CLI_LITERALS_H

#include <stdbool.h>
#include <stdint.h>

enum dimension {
    DIMENSION_NONE,
    DIMENSION_TIME, /* in nanoseconds */
    DIMENSION_BYTES,
    DIMENSION_SHARE, /* 1 is 100% */
};

struct quantity {
    long double amount; /* holds every 64-bit integer */
    enum dimension dimension;
};

/* Such as "-3", "0x1f", "1.5ms", "1m30s", "64kB" or "80%". */
bool parse_quantity(const char *text, struct quantity *quantity);

enum moment_kind {
    MOMENT_NONE,
    MOMENT_UTC,
    MOMENT_LOCAL, /* a timestamp without a zone, counted as if it were in UTC */
    MOMENT_OF_DAY,
    MOMENT_AFTER_START,
    MOMENT_BEFORE_END,
};

struct moment {
    enum moment_kind kind;
    int64_t ns;
};

/* Such as "2026-03-01T14:05:00.5+01:00", "2026-03-01", "14:05", "14:05:00.500 (2026-03-01)", "+90s", "-5m".
 */
bool parse_moment(const char *text, struct moment *moment);

/* Only * and ? are special in a glob. Returns it in the form that glob_matches() takes, to be freed. */
char *glob_compile(const char *text);
bool glob_matches(const char *glob, const char *text);

/* Rounds toward zero, and stops at the ends of the range. */
static inline int64_t saturated(long double number)
{
    return number >= 0x1p63L ? INT64_MAX : number > -0x1p63L ? (int64_t)number : INT64_MIN;
}

#endif
