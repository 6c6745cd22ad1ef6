#include "jfr/sampler/schedule.h"

#include "os/time.h"

/*
 * A time that passed while the sampling thread was busy is skipped. It was often waiting for a safepoint to
 * end, and would find the others just where they had stopped.
 */
uint64_t jfrc_sample_schedule_plan(struct jfrc_sample_schedule *schedule, int64_t period_ms, uint64_t now_ns)
{
    uint64_t period =
        period_ms > 0 ? (uint64_t)(period_ms < INT32_MAX ? period_ms : INT32_MAX) * JFRC_NS_PER_MS : 0;
    if (period == 0)
        schedule->due_ns = 0;
    else if (schedule->due_ns <= now_ns || schedule->due_ns > now_ns + period)
        schedule->due_ns = now_ns - now_ns % period + period;
    return period ? schedule->due_ns : JFRC_NEVER;
}
