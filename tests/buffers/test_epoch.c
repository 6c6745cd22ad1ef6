#include "buffers/epoch.h"
#include "tests/buffers/fixture.h"

TestSuite(epoch, .init = set_up, .fini = tear_down);

/* Advances `count` times as the flusher would, and returns the oldest epoch. */
static uint64_t advance(int count, bool drains)
{
    uint64_t oldest = 0;
    while (count-- > 0) {
        oldest = jfrc_epoch_advance(pool);
        if (drains)
            drain(&(struct tally){0});
    }
    return oldest;
}

Test(epoch, an_idle_writer_holds_nothing_back)
{
    struct jfrc_writer *writer = jfrc_writer_create(pool);
    commit_event(writer, (struct event){20, 0, 0});
    uint64_t retired = jfrc_epoch_now(pool);
    cr_assert_leq(advance(1, true), retired, "the last epoch is never trusted");
    cr_assert_gt(advance(1, true), retired);
    jfrc_writer_destroy(writer);
}

Test(epoch, an_open_event_holds_its_epoch_until_it_is_drained)
{
    struct jfrc_writer *writer = jfrc_writer_create(pool);
    advance(5, true);
    commit_event(writer, (struct event){20, 0, 0});
    build_event(writer, (struct event){20, 0, 1});
    uint64_t retired = jfrc_epoch_now(pool);
    cr_assert_leq(advance(20, true), retired);

    cr_assert(jfrc_writer_refill(writer, 20, 5000), "moving it changes nothing");
    cr_assert_leq(advance(20, true), retired);
    struct jfrc_buffer *buffer = jfrc_writer_buffer(writer);
    jfrc_buffer_commit(buffer, buffer->data + 20);
    cr_assert_leq(advance(20, false), retired, "it is still in the pool");
    cr_assert_gt(advance(2, true), retired);
    jfrc_writer_destroy(writer);
}

Test(epoch, a_writer_that_is_always_in_some_event_moves_on)
{
    struct jfrc_writer *writer = jfrc_writer_create(pool);
    for (uint32_t number = 0; number < 10; number++) {
        const uint8_t *end = build_event(writer, (struct event){20, 0, number});
        uint64_t began = jfrc_epoch_now(pool), oldest = advance(1, true);
        cr_assert(oldest <= began && oldest + 2 >= began);
        jfrc_buffer_commit(jfrc_writer_buffer(writer), end);
    }
    jfrc_writer_destroy(writer);
}

Test(epoch, an_abandoned_event_lets_go_in_the_end)
{
    struct jfrc_writer *writer = jfrc_writer_create(pool);
    jfrc_writer_open_event(writer);
    uint64_t retired = jfrc_epoch_now(pool);
    cr_assert_leq(advance(JFRC_EPOCHS_UNTIL_ABANDONED, true), retired);
    cr_assert_gt(advance(2, true), retired);
    jfrc_writer_destroy(writer);
}

Test(epoch, retained_events_hold_their_epoch_until_they_are_evicted)
{
    jfrc_pool_set_mode(pool, JFRC_POOL_RETAIN);
    struct jfrc_writer *idle = jfrc_writer_create(pool), *busy = jfrc_writer_create(pool);
    commit_event(idle, (struct event){20, 0, 0});
    uint64_t retired = jfrc_epoch_now(pool);
    cr_assert_leq(advance(20, false), retired);
    for (uint32_t number = 0; number < 4 * MEMORY_BYTES / 100; number++) {
        commit_event(busy, (struct event){100, 1, number});
        if (number % 100 == 0)
            advance(1, false);
    }
    cr_assert_gt(advance(1, false), retired);
    jfrc_writer_destroy(idle);
    jfrc_writer_destroy(busy);
}
