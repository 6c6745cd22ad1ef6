/* Converts timestamps and timespans, to the nanosecond as the JDK does. */
#ifndef JFRC_READER_TIME_H
#define JFRC_READER_TIME_H

#include "jfr/format/schema.h"

enum {
    JFRC_NANOS_PER_SECOND = 1000000000,
};

/* In doubles, and saturating like a cast in Java, since other readers' results are the standard. */
static inline int64_t jfrc_time_ticks_to_ns(const struct jfrc_clock *clock, int64_t ticks)
{
    if (clock->ticks_per_second <= 0)
        return ticks;
    double ns = (double)ticks / ((double)clock->ticks_per_second / JFRC_NANOS_PER_SECOND);
    return ns >= 0x1p63 ? INT64_MAX : ns <= -0x1p63 ? INT64_MIN : (int64_t)ns;
}

static inline struct jfrc_time jfrc_time_split(int64_t amount, int32_t per_second)
{
    int64_t seconds = amount / per_second;
    int32_t rest = (int32_t)(amount % per_second);
    if (rest < 0) {
        seconds--;
        rest += per_second;
    }
    return (struct jfrc_time){.seconds = seconds, .nanos = rest * (JFRC_NANOS_PER_SECOND / per_second)};
}

/* What `amount` means in `field`. */
__attribute__((always_inline)) static inline struct jfrc_time
jfrc_time_of(const struct jfrc_clock *clock, const struct jfrc_field *field, int64_t amount)
{
    if (!field->time_unit || amount == INT64_MIN)
        return (struct jfrc_time){.seconds = INT64_MIN};
    bool is_span = field->flags & JFRC_FIELD_IS_TIMESPAN;
    if (is_span && amount == INT64_MAX)
        return (struct jfrc_time){.seconds = INT64_MAX, .nanos = JFRC_NANOS_PER_SECOND - 1};
    if (field->time_unit == JFRC_TIME_SECONDS)
        return jfrc_time_split(amount, 1);
    if (field->time_unit == JFRC_TIME_MILLISECONDS)
        return jfrc_time_split(amount, 1000);
    if (field->time_unit == JFRC_TIME_MICROSECONDS)
        return jfrc_time_split(amount, 1000000);
    if (field->time_unit == JFRC_TIME_TICKS && is_span) {
        amount = jfrc_time_ticks_to_ns(clock, amount);
    } else if (field->time_unit == JFRC_TIME_TICKS) {
        int64_t elapsed_ns =
            jfrc_time_ticks_to_ns(clock, (int64_t)((uint64_t)amount - (uint64_t)clock->start_ticks));
        amount = (int64_t)((uint64_t)clock->start_ns + (uint64_t)elapsed_ns);
    }
    return jfrc_time_split(amount, JFRC_NANOS_PER_SECOND);
}

#endif
