/* Limits hold, and what they cost is counted. */
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "buffers/region.h"
#include "buffers/writer.h"
#include "jfr/runtime/process.h"
#include "tests/hosts/fixture.h"

TestSuite(bounds, .init = enter_directory, .fini = leave_directory);

static char filler[300000];

static void commit_bytes(size_t length)
{
    jfrc_event_commit(text_type(), 0, &(struct jfrc_arg){{.text = memset(filler, 'x', length)}, length}, 1);
}

static void count_block(void *count, enum jfrc_block_type type, const void *payload, size_t payload_bytes)
{
    (void)type, (void)payload, (void)payload_bytes;
    ++*(size_t *)count;
}

Test(bounds, a_region_of_drifting_sizes_stays_small_zeroed_and_readable)
{
    enum {
        HELD = 200
    };
    struct jfrc_region *region = jfrc_region_create(1 << 30);
    char *held[HELD] = {0};
    size_t sizes[HELD] = {0}, held_bytes = 0, most_bytes = 0;
    unsigned dice = 1;
    for (size_t step = 0; step < 6000; step++) {
        size_t at = (size_t)rand_r(&dice) % HELD,
               size = 8 + step % 3000 * 100 / (1 + (size_t)rand_r(&dice) % 2);
        if (held[at]) {
            cr_assert(held[at][0] == (char)at && held[at][sizes[at] - 1] == (char)at, "blocks overlap");
            held_bytes -= jfrc_block_bytes(held[at]);
            jfrc_region_release(region, held[at]);
        }
        held[at] = jfrc_region_acquire(region, sizes[at] = size);
        cr_assert(held[at][0] == 0 && memcmp(held[at], held[at] + 1, size - 1) == 0);
        jfrc_block_publish(memset(held[at], (char)at, size), JFRC_BLOCK_CONSTANT);
        held_bytes += jfrc_block_bytes(held[at]);
        most_bytes = held_bytes > most_bytes ? held_bytes : most_bytes;
    }
    size_t count = 0;
    cr_assert(jfrc_region_walk(jfrc_region_image(region), SIZE_MAX, count_block, &count) && count == HELD);
    cr_assert_lt(jfrc_region_image(region)->top, most_bytes * 3 / 2);
}

Test(bounds, the_pool_holds_when_events_grow)
{
    start((struct jfrc_recording_opts){.in_memory = true, .memory_bytes = 4 << 20});
    for (size_t size = 9000; size < 250000; size += size / 8) {
        for (size_t sum = 0; sum < 5 << 20; sum += size)
            commit_bytes(size);
    }
    cr_assert_lt(jfrc_region_image(jfrc_recorder_region(jfrc_process()->recorder))->top, 12 << 20);
}

static sem_t has_begun;

static void wait_for_good(void *unused)
{
    (void)unused;
    sem_post(&has_begun);
    pause();
}

static void *dump_to_a_pipe(void *unused)
{
    jfrc_dump("pipe");
    return unused;
}

static void block_a_callback_and_a_dump(void)
{
    start((struct jfrc_recording_opts){.max_size_bytes = 256 << 10});
    jfrc_event_set_periodic(numbered_type(), 1, wait_for_good, NULL);
    pthread_t thread;
    REQUIRE(sem_wait(&has_begun) == 0 && mkfifo("pipe", 0600) == 0 &&
            pthread_create(&thread, NULL, dump_to_a_pipe, NULL) == 0);
    while (count_files("chunks/*/00000020.jfr") + count_files("chunks/*/0000002[1-9].jfr") == 0) {
        commit_bytes(sizeof filler);
        commit_bytes(sizeof filler);
        sleep_ms(5);
    }
    REQUIRE(count_files("chunks/*/*.jfr") <= 5);
}

Test(bounds, the_repository_holds_beside_a_callback_and_a_dump_that_never_return)
{
    sem_init(&has_begun, 0, 0);
    run_host(block_a_callback_and_a_dump);
}

Test(bounds, what_a_full_region_cannot_queue_is_counted)
{
    struct jfrc_region *region = jfrc_region_create(1 << 20);
    struct jfrc_pool *pool = jfrc_pool_create(region, (struct jfrc_pool_sizes){8 << 10, 64 << 10, 1 << 20});
    jfrc_pool_set_mode(pool, JFRC_POOL_DRAIN);
    struct jfrc_buffer *buffer = jfrc_writer_buffer(jfrc_writer_create(pool));
    jfrc_buffer_commit(buffer, buffer->data + 1000);
    while (jfrc_region_acquire(region, 1))
        continue;
    cr_assert(!jfrc_pool_collect(pool) && jfrc_pool_take_loss(pool) == 0);
    jfrc_pool_collect_or_lose(pool);
    cr_assert(jfrc_pool_take_loss(pool) == 1000 && jfrc_pool_collect(pool));
}

/* Nobody consumes, as when the flusher waits for what a handler has interrupted. */
Test(bounds, a_writer_with_handlers_does_not_block_on_a_stuck_consumer)
{
    struct jfrc_pool *pool =
        jfrc_pool_create(jfrc_region_create(1 << 30), (struct jfrc_pool_sizes){8 << 10, 8 << 10, 16 << 10});
    jfrc_pool_set_blocking(pool, true);
    jfrc_pool_set_mode(pool, JFRC_POOL_DRAIN);
    struct jfrc_writer *writer = jfrc_writer_create(pool);
    jfrc_writer_beware_of_handlers(writer);
    for (int i = 0; i < 100; i++) {
        jfrc_buffer_commit(jfrc_writer_buffer(writer), jfrc_writer_buffer(writer)->data + 8000);
        cr_assert(jfrc_writer_refill(writer, 0, 100));
    }
    cr_assert_eq(jfrc_pool_take_loss(pool), 96 * 8000, "all but the four that a queue always keeps");
}

static bool has_address_space(void)
{
    return mmap(NULL, 1 << 30, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED;
}

static void lower_the_address_space(void)
{
    const struct rlimit limit = {UINT64_C(8) << 30, UINT64_C(8) << 30};
    start((struct jfrc_recording_opts){.path = "a.jfr"});
    int status = 1;
    if (fork() == 0)
        _exit(setrlimit(RLIMIT_AS, &limit) != 0 || !has_address_space());
    REQUIRE(wait(&status) > 0 && status == 0 && setrlimit(RLIMIT_AS, &limit) == 0);
    while (!has_address_space())
        sleep_ms(10);
    commit_range(0, 100000);
}

Test(bounds, reserved_address_space_is_given_back_to_a_child_and_under_a_new_limit)
{
    run_host(lower_the_address_space);
    cr_assert_eq(expect_run_up_to("a.jfr", 100000), 0);
}
