/* The races that a safepoint would rule out, each forced. */
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "buffers/epoch.h"
#include "buffers/pool.h"
#include "os/time.h"
#include "tests/recorder/fixture.h"

enum {
    WRITERS = 4,
    EVENTS_EACH = 20000,
    MAX_CHUNKS = 200,
    PATIENCE_MS = 60000,
};

static void begin_on_disk(void)
{
    set_up();
    rotate_to(0);
    jfrc_recorder_begin(recorder);
}

TestSuite(races, .init = begin_on_disk, .fini = tear_down);

static void sleep_ms(uint64_t ms)
{
    jfrc_sleep_until(jfrc_monotonic_ns() + ms * JFRC_NS_PER_MS);
}

/* Long enough for anything that is retired and unprotected to be freed. */
static void let_epochs_pass(void)
{
    uint64_t until = jfrc_epoch_now(jfrc_recorder_pool(recorder)) + 4;
    while (jfrc_epoch_now(jfrc_recorder_pool(recorder)) < until)
        sleep_ms(10);
}

static bool has_string(uint32_t number)
{
    struct jfrc_bytes value = {0};
    bool is_there =
        jfrc_constants_read(jfrc_recorder_constants(recorder), jfrc_ref_of(JFRC_STRINGS, number + 1), &value);
    jfrc_bytes_free(&value);
    return is_there;
}

Test(races, an_event_built_many_rotations_ago_resolves_and_its_constants_then_go)
{
    struct jfrc_constants *constants = jfrc_recorder_constants(recorder);
    define_string(7);
    const uint8_t *end = build(writer, NUMBERED_ID, 7, true);
    jfrc_constants_release(constants, jfrc_ref_of(JFRC_STRINGS, 7 + 1));
    for (int i = 1; i <= 3; i++)
        rotate_to(i);
    let_epochs_pass();
    cr_assert(has_string(7) && jfrc_constants_bytes(constants) > 0, "an open event has lost its constants");
    jfrc_buffer_commit(jfrc_writer_buffer(writer), end);
    jfrc_recorder_end(recorder);
    cr_assert(read_chunk(0).count == 0 && read_chunk(3).count == 1);

    for (int waited_ms = 0; jfrc_constants_bytes(constants) > 0; waited_ms += 10) {
        cr_assert_lt(waited_ms, PATIENCE_MS, "the constants are never freed");
        sleep_ms(10);
    }
    cr_assert_not(has_string(7));
}

static _Atomic pid_t ender;
static _Atomic bool has_ended;

static void *end_recording(void *unused)
{
    ender = gettid();
    jfrc_recorder_end(recorder);
    has_ended = true;
    return unused;
}

static bool is_asleep(pid_t thread)
{
    char path[64], state = 0;
    sprintf(path, "/proc/self/task/%d/stat", thread);
    FILE *file = fopen(path, "r");
    bool is_read = file && fscanf(file, "%*d (%*[^)]) %c", &state) == 1;
    if (file)
        fclose(file);
    return is_read && state == 'S';
}

Test(races, a_chunk_waits_for_a_string_that_was_used_before_it_was_defined)
{
    const uint8_t *end = build(writer, NUMBERED_ID, 7, true);
    jfrc_buffer_commit(jfrc_writer_buffer(writer), end);
    pthread_t thread;
    pthread_create(&thread, NULL, end_recording, NULL);
    /* Seen asleep so often, it is not just waiting for a lock. */
    for (int sightings = 0; sightings < 20 && !has_ended; sleep_ms(1))
        sightings += is_asleep(ender);
    bool has_waited = !has_ended;
    define_string(7);
    pthread_join(thread, NULL);
    cr_assert(has_waited, "the chunk ended without its string");
    cr_assert_eq(read_chunk(0).count, 1);
}

Test(races, events_written_before_their_metadata_get_their_constants)
{
    commit(writer, NUMBERED_ID, 0, 100);
    commit(writer, LATE_ID, 100, 80000);
    let_epochs_pass();
    announce_late_type();
    jfrc_recorder_end(recorder);
    cr_assert_eq(read_chunk(0).count, 80000);
}

static _Atomic int running_count = WRITERS;
static _Atomic uint64_t committed_bytes;

static void *write_and_go(void *argument)
{
    uint32_t first = (uint32_t)(uintptr_t)argument * EVENTS_EACH;
    for (uint32_t from = first; from < first + EVENTS_EACH; from += 500) {
        struct jfrc_writer *own = jfrc_writer_create(jfrc_recorder_pool(recorder));
        committed_bytes += commit(own, NUMBERED_ID, from, from + 500);
        jfrc_writer_destroy(own);
        sleep_ms(30); /* so that constants are freed meanwhile */
    }
    running_count--;
    return NULL;
}

Test(races, writers_come_and_go_through_flushes_and_rotations)
{
    pthread_t threads[WRITERS];
    for (uintptr_t i = 0; i < WRITERS; i++)
        pthread_create(&threads[i], NULL, write_and_go, (void *)i);
    int last = 0;
    while (running_count > 0 && last < MAX_CHUNKS) {
        sleep_ms(7);
        jfrc_recorder_flush(recorder);
        rotate_to(++last);
    }
    for (int i = 0; i < WRITERS; i++)
        pthread_join(threads[i], NULL);
    jfrc_recorder_end(recorder);

    uint64_t count = 0, bytes = 0;
    for (int i = 0; i <= last; i++) {
        struct content content = read_chunk(i);
        count += content.count;
        bytes += content.bytes;
    }
    cr_assert(count == WRITERS * EVENTS_EACH && bytes == committed_bytes);
}
