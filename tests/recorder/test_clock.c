/* Each test has a process of its own, and so a clock that nobody has read. */
#include <criterion/criterion.h>

#include "os/clock.h"
#include "os/time.h"

Test(clock, ticks_and_wall_time_describe_one_clock)
{
    struct jfrc_moment first = jfrc_clock_now();
    jfrc_sleep_until(jfrc_monotonic_ns() + 50 * JFRC_NS_PER_MS);
    struct jfrc_moment second = jfrc_clock_now();
    double tick_seconds = (double)(second.ticks - first.ticks) / (double)jfrc_clock_ticks_per_second();
    cr_assert_gt(first.ticks, 0);
    cr_assert_float_eq(tick_seconds / ((double)(second.wall_ns - first.wall_ns) / 1e9), 1, 0.01);
}

Test(clock, it_offers_to_follow_only_until_it_is_read)
{
    jfrc_clock_ticks();
    cr_assert_not(jfrc_clock_may_follow());
}

static uint64_t leader_ns(void)
{
    return jfrc_monotonic_ns() - JFRC_NS_PER_SECOND;
}

Test(clock, it_follows_a_leader_that_counts_nanoseconds)
{
    jfrc_clock_start(true);
    jfrc_clock_follow(leader_ns, JFRC_NS_PER_SECOND);
    jfrc_sleep_until(jfrc_monotonic_ns() + 20 * JFRC_NS_PER_MS);
    uint64_t before = leader_ns(), ticks = jfrc_clock_ticks(), after = leader_ns();
    cr_assert(before - JFRC_NS_PER_MS < ticks && ticks < after + JFRC_NS_PER_MS);
    cr_assert_eq(jfrc_clock_ticks_per_second(), JFRC_NS_PER_SECOND);
}
