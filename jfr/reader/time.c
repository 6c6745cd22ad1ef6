/* Converts timestamps and timespans, to the nanosecond as the JDK does. */
#include "jfr/reader/value.h"

enum {
    NANOS_PER_SECOND = 1000000000,
};

/* In doubles, and saturating like a cast in Java, since other readers' results are the standard. */
static int64_t ticks_to_ns(const struct jfrc_clock *clock, int64_t ticks)
{
    if (clock->ticks_per_second <= 0)
        return ticks;
    double ns = (double)ticks / ((double)clock->ticks_per_second / NANOS_PER_SECOND);
    return ns >= 0x1p63 ? INT64_MAX : ns <= -0x1p63 ? INT64_MIN : (int64_t)ns;
}

static struct jfrc_time split(int64_t amount, int32_t per_second)
{
    int64_t seconds = amount / per_second;
    int32_t rest = (int32_t)(amount % per_second);
    if (rest < 0) {
        seconds--;
        rest += per_second;
    }
    return (struct jfrc_time){.seconds = seconds, .nanos = rest * (NANOS_PER_SECOND / per_second)};
}

struct jfrc_time jfrc_value_time(struct jfrc_value value)
{
    int64_t amount = jfrc_value_integer(value);
    if (value.kind < JFRC_KIND_BYTE || value.kind > JFRC_KIND_LONG || !value.field ||
        !value.field->time_unit || amount == INT64_MIN)
        return (struct jfrc_time){.seconds = INT64_MIN};
    bool is_span = value.field->flags & JFRC_FIELD_IS_TIMESPAN;
    if (is_span && amount == INT64_MAX)
        return (struct jfrc_time){.seconds = INT64_MAX, .nanos = NANOS_PER_SECOND - 1};

    const struct jfrc_clock *clock = &jfrc_value_chunk(&value)->clock;
    switch (value.field->time_unit) {
    case JFRC_TIME_SECONDS:
        return split(amount, 1);
    case JFRC_TIME_MILLISECONDS:
        return split(amount, 1000);
    case JFRC_TIME_MICROSECONDS:
        return split(amount, 1000000);
    case JFRC_TIME_NANOSECONDS:
        return split(amount, NANOS_PER_SECOND);
    default:
        break;
    }
    if (is_span)
        return split(ticks_to_ns(clock, amount), NANOS_PER_SECOND);
    int64_t elapsed_ns = ticks_to_ns(clock, (int64_t)((uint64_t)amount - (uint64_t)clock->start_ticks));
    return split((int64_t)((uint64_t)clock->start_ns + (uint64_t)elapsed_ns), NANOS_PER_SECOND);
}
