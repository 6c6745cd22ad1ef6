#include "render/times.h"

#include <stdlib.h>
#include <time.h>

#include "render/digits.h"
#include "render/numbers.h"

enum {
    MILLISECOND_NS = 1000000,
    SECOND_NS = 1000000000,
    MINUTE_S = 60,
    HOUR_S = 3600,
    DAY_S = 86400,
};

/* A duration without its sign. */
struct length {
    uint64_t seconds;
    uint32_t nanos;
};

static struct length length_of(struct jfrc_time time)
{
    if (time.seconds >= 0)
        return (struct length){(uint64_t)time.seconds, (uint32_t)time.nanos};
    return (struct length){-(uint64_t)time.seconds - (time.nanos > 0),
                           time.nanos > 0 ? (uint32_t)(SECOND_NS - time.nanos) : 0};
}

/* Events come in the order of time, so most are in the same second as the one before. */
static struct tm calendar_of(struct jfrc_time time, int32_t utc_offset_s)
{
    static _Thread_local time_t known_seconds;
    static _Thread_local struct tm calendar;
    time_t seconds = (time_t)(time.seconds + utc_offset_s);
    if (seconds != known_seconds || calendar.tm_mday == 0)
        gmtime_r(&seconds, &calendar);
    known_seconds = seconds;
    return calendar;
}

static void put_two_digits(struct buffer *out, char before, int value)
{
    put_char(out, before);
    put_unsigned(out, (uint64_t)value, 2);
}

static void put_date(struct buffer *out, const struct tm *calendar)
{
    int year = calendar->tm_year + 1900;
    put(out, year < 0 ? "-" : year > 9999 ? "+" : "");
    put_unsigned(out, (uint64_t)abs(year), 4);
    put_two_digits(out, '-', calendar->tm_mon + 1);
    put_two_digits(out, '-', calendar->tm_mday);
}

/* The point and the digits of `nanos`, less trailing zeros in groups of `step` (10 or 1000). */
static inline void put_fraction(struct buffer *out, uint32_t nanos, uint32_t step)
{
    if (nanos == 0)
        return;
    char *at = buffer_room(out, 10);
    uint64_t rest = spread_digits(nanos % EIGHT_DIGITS);
    at[0] = '.';
    at[1] = (char)('0' + nanos / EIGHT_DIGITS);
    write_spread(at + 2, rest);
    out->size += 10;
    if (__builtin_expect(nanos % step == 0,
                         0)) { /* a branch, so that what follows need not wait for the digits */
        unsigned zeros = rest ? (unsigned)__builtin_clzll(rest) / 8 : 8;
        out->size -= step == 10 ? zeros : zeros / 3 * 3;
    }
}

static void put_date_and_seconds(struct buffer *out, struct jfrc_time time, int32_t utc_offset_s)
{
    static _Thread_local struct {
        int64_t seconds;
        size_t size;
        char text[32];
    } last;
    if (last.size > 0 && last.seconds == time.seconds + utc_offset_s) {
        memcpy(buffer_room(out, sizeof last.text), last.text, sizeof last.text);
        out->size += last.size;
        return;
    }
    size_t start = out->size;
    struct tm calendar = calendar_of(time, utc_offset_s);
    put_date(out, &calendar);
    put_two_digits(out, 'T', calendar.tm_hour);
    put_two_digits(out, ':', calendar.tm_min);
    put_two_digits(out, ':', calendar.tm_sec);
    last.seconds = time.seconds + utc_offset_s;
    last.size = out->size - start;
    memcpy(last.text, out->data + start, last.size);
}

void put_iso_instant(struct buffer *out, struct jfrc_time time, int32_t utc_offset_s)
{
    if (time.seconds == INT64_MIN) {
        put(out, "-999999999-01-01T00:00+18:00"); /* the earliest that java.time has */
        return;
    }
    put_date_and_seconds(out, time, utc_offset_s);
    if (time.nanos == 0 && memcmp(out->data + out->size - 3, ":00", 3) == 0)
        out->size -= 3;
    put_fraction(out, (uint32_t)time.nanos, 1000);

    if (utc_offset_s == 0) {
        put_char(out, 'Z');
        return;
    }
    int offset_s = abs(utc_offset_s);
    put_two_digits(out, utc_offset_s < 0 ? '-' : '+', offset_s / HOUR_S);
    put_two_digits(out, ':', offset_s % HOUR_S / MINUTE_S);
    if (offset_s % MINUTE_S)
        put_two_digits(out, ':', offset_s % MINUTE_S);
}

static void put_part(struct buffer *out, const char *before, uint64_t amount, const char *after)
{
    put(out, before);
    put_unsigned(out, amount, 1);
    put(out, after);
}

void put_iso_duration(struct buffer *out, struct jfrc_time time)
{
    if (time.seconds == 0) {
        put(out, "PT0");
        put_fraction(out, (uint32_t)time.nanos, 10);
        put_char(out, 'S');
        return;
    }
    struct length length = length_of(time);
    const char *sign = time.seconds < 0 ? "-" : "";
    put(out, "PT");
    if (length.seconds >= HOUR_S)
        put_part(out, sign, length.seconds / HOUR_S, "H");
    if (length.seconds % HOUR_S >= MINUTE_S)
        put_part(out, sign, length.seconds % HOUR_S / MINUTE_S, "M");
    if (length.seconds % MINUTE_S > 0 || length.nanos > 0) {
        put_part(out, sign, length.seconds % MINUTE_S, "");
        put_fraction(out, length.nanos, 10);
        put_char(out, 'S');
    }
}

void put_readable_instant(struct buffer *out, struct jfrc_time time, int32_t utc_offset_s, bool is_exact)
{
    if (time.seconds == INT64_MIN) {
        put(out, "N/A");
        return;
    }
    struct tm calendar = calendar_of(time, utc_offset_s);
    put_unsigned(out, (uint64_t)calendar.tm_hour, 2);
    put_two_digits(out, ':', calendar.tm_min);
    put_two_digits(out, ':', calendar.tm_sec);
    put_char(out, '.');
    put_unsigned(out, (uint64_t)(is_exact ? time.nanos : time.nanos / MILLISECOND_NS), is_exact ? 9 : 3);
    put(out, " (");
    put_date(out, &calendar);
    put_char(out, ')');
}

/* The place value of the third significant digit. */
static uint64_t third_digit(uint64_t amount)
{
    uint64_t place = 1;
    while (amount / place >= 1000)
        place *= 10;
    return place;
}

static uint64_t round_to(uint64_t amount, uint64_t step)
{
    return (amount + step / 2) / step * step;
}

/* Up to a minute: three digits, in milliseconds or seconds. */
static void put_short_duration(struct buffer *out, uint64_t ns)
{
    uint64_t unit = ns < SECOND_NS ? MILLISECOND_NS : SECOND_NS;
    uint64_t place = third_digit(ns);
    int decimals = 0;
    for (uint64_t step = place; step < unit; step *= 10)
        decimals++;
    put_unsigned(out, ns / unit, 1);
    if (decimals > 0) {
        put_char(out, '.');
        put_unsigned(out, ns % unit / place, decimals);
    }
    put(out, unit == SECOND_NS ? " s" : " ms");
}

/* From a minute on: the two largest units. */
static void put_long_duration(struct buffer *out, uint64_t seconds)
{
    if (seconds < HOUR_S) {
        put_part(out, "", seconds / MINUTE_S, " m");
        put_part(out, " ", seconds % MINUTE_S, " s");
    } else if (seconds < DAY_S) {
        put_part(out, "", seconds / HOUR_S, " h");
        put_part(out, " ", seconds % HOUR_S / MINUTE_S, " m");
    } else {
        put_part(out, "", seconds / DAY_S, " d");
        put_part(out, " ", seconds % DAY_S / HOUR_S, " h");
    }
}

/* Rounding comes first, since it may carry into the next unit. */
static void put_rounded_duration(struct buffer *out, struct length length)
{
    if (length.seconds >= HOUR_S) {
        put_long_duration(out, round_to(length.seconds, length.seconds < DAY_S ? MINUTE_S : HOUR_S));
        return;
    }
    uint64_t ns = length.seconds * SECOND_NS + length.nanos;
    ns = round_to(ns, length.seconds < MINUTE_S ? third_digit(ns) : SECOND_NS);
    if (ns == 0)
        put(out, "0 s");
    else if (ns / SECOND_NS < MINUTE_S)
        put_short_duration(out, ns);
    else
        put_long_duration(out, ns / SECOND_NS);
}

void put_readable_duration(struct buffer *out, struct jfrc_time time, bool is_exact)
{
    if (time.seconds == INT64_MIN || time.seconds == INT64_MAX) {
        put(out, time.seconds == INT64_MIN ? "N/A" : "Forever");
        return;
    }
    struct length length = length_of(time);
    put(out, time.seconds < 0 ? "-" : "");
    if (is_exact) {
        put_part(out, "", length.seconds, ".");
        put_unsigned(out, length.nanos, 9);
        put(out, " s");
    } else {
        put_rounded_duration(out, length);
    }
}
