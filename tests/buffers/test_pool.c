#include <pthread.h>
#include <stdlib.h>

#include "buffers/epoch.h"
#include "buffers/pool.h"
#include "os/time.h"
#include "tests/buffers/fixture.h"

TestSuite(pool, .init = set_up, .fini = tear_down);

static uint64_t commit_many(struct jfrc_writer *writer, uint32_t from, uint32_t to)
{
    for (uint32_t number = from; number < to; number++)
        commit_event(writer, (struct event){40, 0, number});
    return (uint64_t)(to - from) * 40;
}

static struct tally collect_all(void)
{
    struct tally tally = {0};
    jfrc_pool_collect(pool);
    drain(&tally);
    return tally;
}

Test(pool, collecting_takes_committed_events_once_and_leaves_the_open_one)
{
    struct jfrc_writer *writer = jfrc_writer_create(pool);
    commit_many(writer, 0, 3);
    const uint8_t *end = build_event(writer, (struct event){40, 0, 3});
    cr_assert_eq(collect_all().count, 3);
    cr_assert_eq(collect_all().count, 0);
    jfrc_buffer_commit(jfrc_writer_buffer(writer), end);
    jfrc_writer_destroy(writer);
    struct tally rest = collect_all();
    cr_assert(rest.count == 1 && rest.first[0] == 3);
}

Test(pool, an_event_larger_than_the_pool_gets_through)
{
    struct jfrc_writer *writer = jfrc_writer_create(pool);
    commit_many(writer, 0, 1);
    commit_event(writer, (struct event){20 * MEMORY_BYTES, 0, 1});
    cr_assert_eq(jfrc_writer_buffer(writer)->capacity, THREAD_BYTES);
    commit_many(writer, 2, 3);
    jfrc_writer_destroy(writer);
    struct tally tally = collect_all();
    cr_assert(tally.count == 3 && tally.gaps == 0 && jfrc_pool_take_loss(pool) == 0);
}

Test(pool, an_event_with_no_room_anywhere_is_counted_and_the_next_is_kept)
{
    struct jfrc_writer *writer = jfrc_writer_create(pool);
    build_event(writer, (struct event){40, 0, 7});
    cr_assert_not(jfrc_writer_refill(writer, 40, 1 << 29));
    cr_assert_eq(jfrc_pool_take_loss(pool), 40 + (1 << 29));
    cr_assert_not(jfrc_buffer_peek(jfrc_writer_buffer(writer), 0));
    commit_many(writer, 0, 1);
    jfrc_writer_destroy(writer);
    cr_assert_eq(collect_all().count, 1);
}

Test(pool, retaining_keeps_the_newest_and_loses_nothing)
{
    jfrc_pool_set_mode(pool, JFRC_POOL_RETAIN);
    struct jfrc_writer *writer = jfrc_writer_create(pool);
    commit_many(writer, 0, 50000);
    jfrc_writer_destroy(writer);
    struct tally tally = collect_all();
    cr_assert(tally.next[0] == 50000 && tally.gaps == 0 && jfrc_pool_take_loss(pool) == 0);
    cr_assert(tally.bytes > MEMORY_BYTES * 3 / 4 && tally.bytes <= MEMORY_BYTES);
    cr_assert_lt(jfrc_region_image(region)->top, 2 * MEMORY_BYTES);
}

Test(pool, without_a_consumer_writers_carry_on_and_every_byte_is_counted)
{
    struct jfrc_writer *writer = jfrc_writer_create(pool);
    uint64_t committed = commit_many(writer, 0, 500000); /* hours, if each refill waited */
    jfrc_writer_destroy(writer);
    struct tally tally = collect_all();
    cr_assert_leq(tally.bytes, MEMORY_BYTES);
    cr_assert_eq(tally.bytes + jfrc_pool_take_loss(pool), committed);
}

/* Stands for a disk that is slow but never stops: each batch keeps the consumer asleep for 10 ms. */
static void *drain_slowly(void *must_stop)
{
    while (!*(_Atomic bool *)must_stop) {
        uint64_t since_ns = jfrc_monotonic_ns();
        jfrc_pool_give_back(pool, jfrc_pool_take(pool, jfrc_pool_mark(pool), 16));
        jfrc_sleep_until(since_ns + 10 * JFRC_NS_PER_MS);
        jfrc_pool_note_blocked(pool, since_ns);
    }
    return NULL;
}

Test(pool, a_slow_disk_costs_events_and_not_the_writers_time)
{
    _Atomic bool must_stop = false;
    pthread_t consumer;
    pthread_create(&consumer, NULL, drain_slowly, &must_stop);
    struct jfrc_writer *writer = jfrc_writer_create(pool);
    uint64_t committed = commit_many(writer, 0, 200000);
    jfrc_writer_destroy(writer);
    must_stop = true;
    pthread_join(consumer, NULL);
    cr_assert_gt(jfrc_pool_take_loss(pool), committed / 2);
}

Test(pool, events_from_before_the_start_are_dropped)
{
    struct jfrc_writer *writer = jfrc_writer_create(pool);
    commit_many(writer, 0, 100);
    jfrc_pool_set_mode(pool, JFRC_POOL_OFF);
    commit_many(writer, 100, 200);
    jfrc_pool_set_mode(pool, JFRC_POOL_DRAIN);
    commit_many(writer, 200, 205);
    jfrc_writer_destroy(writer);
    struct tally tally = collect_all();
    cr_assert(tally.count == 5 && tally.first[0] == 200);
}

Test(pool, muting_drops_exactly_what_is_committed_meanwhile)
{
    struct jfrc_writer *writer = jfrc_writer_create(pool);
    commit_many(writer, 0, 3);
    jfrc_writer_mute(writer, true);
    commit_many(writer, 3, 103);
    jfrc_writer_mute(writer, false);
    commit_many(writer, 103, 105);
    jfrc_writer_destroy(writer);
    struct tally tally = collect_all();
    cr_assert(tally.count == 5 && tally.gaps == 1 && tally.next[0] == 105 && jfrc_pool_take_loss(pool) == 0);
}

Test(pool, a_new_thread_buffer_size_comes_with_the_next_buffer)
{
    struct jfrc_writer *writer = jfrc_writer_create(pool);
    jfrc_pool_resize(pool, (struct jfrc_pool_sizes){5000, MEMORY_BYTES / 8, MEMORY_BYTES});
    commit_many(writer, 0, 30);
    cr_assert_eq(jfrc_writer_buffer(writer)->capacity, 5000);
    jfrc_writer_destroy(writer);
}

static _Atomic uint64_t committed_bytes;
static _Atomic int running_count = MAX_WRITERS;

/* Seeded by its index. Now and then it ends its writer, as a thread that comes and goes would. */
static void *write_randomly(void *argument)
{
    uint32_t index = (uint32_t)(uintptr_t)argument;
    unsigned seed = index;
    struct jfrc_writer *writer = jfrc_writer_create(pool);
    for (uint32_t number = 0; number < 20000; number++) {
        uint32_t bytes = sizeof(struct event) + (uint32_t)rand_r(&seed) % (number % 997 ? 100 : 100000);
        commit_event(writer, (struct event){bytes, index, number});
        committed_bytes += bytes;
        if (rand_r(&seed) % 300 == 0) {
            jfrc_writer_destroy(writer);
            writer = jfrc_writer_create(pool);
        }
    }
    jfrc_writer_destroy(writer);
    running_count--;
    return NULL;
}

Test(pool, with_many_writers_each_event_is_drained_once_or_counted)
{
    pthread_t threads[MAX_WRITERS];
    for (uintptr_t i = 0; i < MAX_WRITERS; i++)
        pthread_create(&threads[i], NULL, write_randomly, (void *)i);
    struct tally tally = {0};
    for (int round = 0; running_count > 0; round++) {
        jfrc_pool_wait(pool, jfrc_monotonic_ns() + JFRC_NS_PER_MS);
        if (round % 2)
            jfrc_pool_collect(pool);
        else
            jfrc_epoch_advance(pool);
        drain(&tally);
    }
    for (int i = 0; i < MAX_WRITERS; i++)
        pthread_join(threads[i], NULL);
    drain(&tally);
    cr_assert_gt(tally.bytes, 0);
    cr_assert_eq(tally.bytes + jfrc_pool_take_loss(pool), committed_bytes);
}

Test(pool, a_thread_has_larger_buffers_only_while_it_is_busy_and_the_pool_is_large)
{
    const uint32_t many = 8000;
    struct jfrc_writer *writer = jfrc_writer_create(pool);
    jfrc_pool_set_mode(pool, JFRC_POOL_OFF);
    commit_many(writer, 0, many);
    cr_assert_eq(jfrc_writer_buffer(writer)->capacity, THREAD_BYTES);

    jfrc_pool_resize(pool, (struct jfrc_pool_sizes){THREAD_BYTES, MEMORY_BYTES, 16 * MEMORY_BYTES});
    jfrc_pool_set_mode(pool, JFRC_POOL_DRAIN);
    commit_many(writer, 0, many);
    cr_assert_eq(jfrc_writer_buffer(writer)->capacity, 4 * THREAD_BYTES);
    jfrc_epoch_advance(pool);
    commit_many(writer, many, many + 300);
    cr_assert_eq(jfrc_writer_buffer(writer)->capacity, THREAD_BYTES);

    jfrc_writer_destroy(writer);
    struct tally tally = collect_all();
    cr_assert(tally.count == many + 300 && tally.gaps == 0);
}

/* In bursts that stay within an epoch if `is_busy`, and else in small ones. */
static void write_megabytes(struct jfrc_writer *writer, int count, bool is_busy)
{
    for (int burst = 0; burst < 16 * count; burst++) {
        commit_many(writer, 0, (64 << 10) / 40);
        if (!is_busy)
            jfrc_epoch_advance(pool);
    }
}

Test(pool, two_sizes_of_buffer_take_little_more_than_the_pool)
{
    jfrc_pool_resize(pool, (struct jfrc_pool_sizes){THREAD_BYTES, MEMORY_BYTES, 4 << 20});
    jfrc_pool_set_mode(pool, JFRC_POOL_RETAIN);
    struct jfrc_writer *writer = jfrc_writer_create(pool);
    for (int turn = 0; turn < 4; turn++)
        write_megabytes(writer, 5, turn % 2);
    jfrc_writer_destroy(writer);
    cr_assert_lt(jfrc_region_image(region)->top, (5 << 20) + (128 << 10));
}

Test(pool, a_busy_thread_makes_do_with_small_buffers_when_the_region_is_full)
{
    jfrc_pool_resize(pool, (struct jfrc_pool_sizes){THREAD_BYTES, MEMORY_BYTES, 512 << 10});
    jfrc_pool_set_mode(pool, JFRC_POOL_RETAIN);
    struct jfrc_writer *writer = jfrc_writer_create(pool);
    write_megabytes(writer, 1, false);
    for (size_t bytes = 1 << 27; bytes > 2 * THREAD_BYTES; bytes /= 2) {
        while (jfrc_region_acquire(region, bytes))
            continue;
    }
    write_megabytes(writer, 1, true);
    cr_assert(jfrc_writer_buffer(writer)->capacity == THREAD_BYTES && jfrc_pool_take_loss(pool) == 0);
    jfrc_writer_destroy(writer);
}
