#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "buffers/epoch.h"
#include "buffers/pool.h"
#include "jfr/constants/intern.h"
#include "os/time.h"
#include "tests/recorder/fixture.h"

enum {
    WRITERS = 8,
    EVENTS_EACH = 1200,
};

TestSuite(overload, .init = set_up, .fini = tear_down);

static _Atomic uint64_t committed_bytes;

static void *write_flat_out(void *index)
{
    struct jfrc_writer *own = jfrc_writer_create(jfrc_recorder_pool(recorder));
    uint32_t first = (uint32_t)(uintptr_t)index * EVENTS_EACH;
    committed_bytes += commit(own, NUMBERED_ID, first, first + EVENTS_EACH);
    jfrc_writer_destroy(own);
    return NULL;
}

/* The disk takes no write until the writers are done or, if they must wait, have long lost patience. */
static struct content outrun_the_disk(bool blocks)
{
    jfrc_pool_set_blocking(jfrc_recorder_pool(recorder), blocks);
    jfrc_recorder_set_size(recorder, JFRC_SIZE_MEMORY_BYTES, 64 << 10);
    rotate_to(0);
    jfrc_recorder_begin(recorder);
    disk_hangs = true;
    pthread_t threads[WRITERS];
    for (uintptr_t i = 0; i < WRITERS; i++)
        pthread_create(&threads[i], NULL, write_flat_out, (void *)i);
    if (blocks) {
        jfrc_sleep_until(jfrc_monotonic_ns() + JFRC_NS_PER_MS * 6 * JFRC_POOL_PATIENCE_MS);
        disk_hangs = false;
    }
    for (size_t i = 0; i < WRITERS; i++)
        pthread_join(threads[i], NULL);
    disk_hangs = false;
    jfrc_recorder_end(recorder);
    return read_chunk(0);
}

Test(overload, dropping_counts_every_byte)
{
    struct content content = outrun_the_disk(false);
    cr_assert(content.lost_bytes > 0 && content.bytes + content.lost_bytes == committed_bytes);
}

Test(overload, blocking_loses_nothing)
{
    struct content content = outrun_the_disk(true);
    cr_assert(content.lost_bytes == 0 && content.count == WRITERS * EVENTS_EACH);
}

#if !defined(__SANITIZE_THREAD__) && !defined(__SANITIZE_ADDRESS__) /* under which these take too long */
/* An event that has nothing but a pooled string of a MiB. */
static void commit_large_string(uint32_t number)
{
    static char text[1 << 20];
    struct jfrc_constants *constants = jfrc_recorder_constants(recorder);
    struct jfrc_bytes value = {0};
    jfrc_bytes_put_utf8(&value, text, sizeof text - 1024);
    jfrc_ref ref = jfrc_ref_of(JFRC_STRINGS, number + 1);
    cr_assert(jfrc_writer_refill(writer, 0, 0) && jfrc_constants_define(constants, ref, &value));
    jfrc_bytes_free(&value);

    struct jfrc_buffer *buffer = jfrc_writer_buffer(writer);
    uint8_t *at = jfrc_varint_put(buffer->data + 1, TEXT_ID);
    at = jfrc_varint_put(jfrc_varint_put(jfrc_varint_put(at, 1), JFRC_STRING_POOLED), number + 1);
    buffer->data[0] = (uint8_t)(at - buffer->data);
    jfrc_buffer_commit(buffer, at);
    jfrc_pool_collect(jfrc_recorder_pool(recorder));
    jfrc_constants_release(constants, ref);
}

Test(overload, constants_beyond_the_largest_record_make_a_valid_chunk)
{
    jfrc_recorder_set_size(recorder, JFRC_SIZE_MEMORY_BYTES, 1 << 30);
    jfrc_recorder_begin(recorder);
    for (uint32_t number = 0; number < 260; number++)
        commit_large_string(number);
    rotate_to(0);
    jfrc_recorder_end(recorder);
    cr_assert_gt(read_chunk(0).header.size_bytes, JFRC_RECORD_MAX_BYTES);
}

Test(overload, in_memory_the_oldest_events_go_when_their_constants_are_too_large)
{
    jfrc_recorder_set_size(recorder, JFRC_SIZE_MEMORY_BYTES, 1 << 20);
    jfrc_recorder_begin(recorder);
    for (uint32_t number = 0; number < 70; number++)
        commit_large_string(number);
    for (int tries = 0; jfrc_constants_bytes(jfrc_recorder_constants(recorder)) > 65 << 20; tries++) {
        cr_assert_lt(tries, 200);
        jfrc_sleep_until(jfrc_monotonic_ns() + JFRC_EPOCH_MS * JFRC_NS_PER_MS);
    }
    commit(writer, NUMBERED_ID, 0, 10);
    rotate_to(0);
    jfrc_recorder_end(recorder);
    cr_assert_eq(read_chunk(0).count, 10);
}
#endif
