/* The functions of jfrcore.h that record events. */
#include "jfr/emit/commit.h"
#include "jfr/runtime/threads.h"
#include "os/clock.h"

/* The application may hold a reading for as long as it likes, so it is not shown the clock's jump. */
uint64_t jfrc_ticks(void)
{
    return jfrc_clock_ticks() - atomic_load_explicit(&jfrc_clock_jump, memory_order_relaxed);
}

enum jfrc_status jfrc_event_commit(struct jfrc_event_type *type, uint64_t start_ticks,
                                   const struct jfrc_arg *args, size_t count)
{
    return jfrc_commit_values(type, start_ticks, 0, args, count, __builtin_return_address(0));
}

enum jfrc_status jfrc_event_commit_at(struct jfrc_event_type *type, uint64_t start_ticks, uint64_t end_ticks,
                                      const struct jfrc_arg *args, size_t count)
{
    return jfrc_commit_values(type, start_ticks, end_ticks, args, count, __builtin_return_address(0));
}

enum jfrc_status jfrc_thread_prepare(void)
{
    return jfrc_thread_is_refused("cannot prepare the thread: ") ? JFRC_ERROR_BUSY : jfrc_commit_prepare();
}
