/* When a kind of sample is due, on the monotonic clock. It is the sampling thread's, and starts zeroed. */
#ifndef JFRC_SAMPLER_SCHEDULE_H
#define JFRC_SAMPLER_SCHEDULE_H

#include <stdbool.h>
#include <stdint.h>

struct jfrc_sample_schedule {
    uint64_t due_ns;   /* 0 while it is off */
    uint64_t position; /* for jfrc_sampler_visit() */
};

/* Sets and returns the next time. For a period that is not positive, that is JFRC_NEVER. */
uint64_t jfrc_sample_schedule_plan(struct jfrc_sample_schedule *schedule, int64_t period_ms, uint64_t now_ns);

static inline bool jfrc_sample_is_due(const struct jfrc_sample_schedule *schedule, uint64_t now_ns)
{
    return schedule->due_ns && schedule->due_ns <= now_ns;
}

#endif
