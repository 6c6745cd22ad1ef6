#include "os/local_time.h"

#include <stdbool.h>

#include "os/fork.h"
#include "os/thread.h"

enum {
    DAY_SECONDS = 86400,
    STEP_SECONDS = 28 * DAY_SECONDS, /* no offset holds for less */
    STEP_COUNT = 130,
    MAX_SPANS = 32,
};

/* Under the lock for JFRC_LIBC_OTHERS. */
static struct zone {
    struct {
        time_t start;
        long offset;
    } spans[MAX_SPANS];
    size_t count;
    bool is_inherited;
} zone;

static long ask_for_offset(time_t at)
{
    struct tm local = {0};
    localtime_r(&at, &local);
    return local.tm_gmtoff;
}

static void note_offsets(time_t now)
{
    struct zone next = {.spans = {{now, ask_for_offset(now)}}, .count = 1};
    for (time_t step = 0; step < STEP_COUNT && next.count < MAX_SPANS; step++) {
        time_t before = now + step * STEP_SECONDS, after = before + STEP_SECONDS;
        long offset = ask_for_offset(after);
        if (offset == next.spans[next.count - 1].offset)
            continue;
        while (after - before > 1) {
            time_t middle = before + (after - before) / 2;
            *(ask_for_offset(middle) == offset ? &after : &before) = middle;
        }
        next.spans[next.count].start = after;
        next.spans[next.count++].offset = offset;
    }
    zone = next;
}

static long noted_offset(time_t at)
{
    size_t i = 0;
    while (i + 1 < zone.count && zone.spans[i + 1].start <= at)
        i++;
    return zone.spans[i].offset;
}

/* `month` is from 0. -1 is none, for the whole year. */
static int days_of(int year, int month)
{
    static const int days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    bool is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return month < 0 ? 365 + is_leap : days[month] + (month == 1 && is_leap);
}

/* gmtime_r() takes the same lock. */
static struct tm calendar_of(time_t at, long offset)
{
    time_t local = at + offset > 0 ? at + offset : 0;
    int day = (int)(local / DAY_SECONDS), second = (int)(local % DAY_SECONDS), year = 1970, month = 0;
    while (day >= days_of(year, -1))
        day -= days_of(year++, -1);
    while (day >= days_of(year, month))
        day -= days_of(year, month++);
    return (struct tm){.tm_year = year - 1900,
                       .tm_mon = month,
                       .tm_mday = day + 1,
                       .tm_hour = second / 3600,
                       .tm_min = second / 60 % 60,
                       .tm_sec = second % 60,
                       .tm_gmtoff = offset};
}

struct tm jfrc_local_time_at(time_t now)
{
    struct tm local = {0};
    bool is_held_off = jfrc_fork_hold_off(JFRC_LIBC_OTHERS);
    if (zone.is_inherited) {
        local = calendar_of(now, noted_offset(now));
    } else {
        if (zone.count == 0 || now - zone.spans[0].start > STEP_SECONDS ||
            noted_offset(now) != ask_for_offset(now))
            note_offsets(now);
        localtime_r(&now, &local); /* last, since it leaves `tzname` as of that time */
    }
    jfrc_fork_allow(JFRC_LIBC_OTHERS, is_held_off);
    return local;
}

JFRC_AFTER_FORK(1)
{
    zone.is_inherited = zone.count > 0;
}
