#include <criterion/criterion.h>
#include <fcntl.h>
#include <unistd.h>

#include "buffers/pool.h"
#include "jfr/import/feed.h"
#include "jfr/recorder/recorder.h"
#include "tests/reader/builder.h"

Test(feed, what_cannot_be_mapped_before_its_chunk_ends_is_counted_as_lost)
{
    static struct jfrc_recorder *volatile recorder; /* the feed keeps it until the process ends */
    recorder = jfrc_recorder_create(NULL);
    struct jfrc_pool *pool = jfrc_recorder_pool(recorder);
    cr_assert_null(jfrc_feed_open(pool, jfrc_recorder_constants(recorder)));
    struct jfrc_bytes descriptor = {0};
    build_descriptor(&descriptor, "100 vm.Paint event startTime:J");
    jfrc_feed_set_descriptor(descriptor.data, descriptor.size);
    jfrc_bytes_free(&descriptor);
    int file = open(jfrc_feed_path(jfrc_feed_next_path()), O_WRONLY);
    jfrc_feed_read(0, true);

    const uint64_t size = UINT64_C(1) << 60; /* more than any address space */
    uint8_t header[JFRC_HEADER_BYTES];
    jfrc_header_encode(&(struct jfrc_header){.size_bytes = size}, header);
    cr_assert(file >= 0 && write(file, header, sizeof header) == sizeof header);
    cr_assert_eq(ftruncate(file, (off_t)size), 0);
    close(file);

    jfrc_feed_read(0, false);
    cr_assert_eq(jfrc_pool_take_loss(pool), 0, "the next read may succeed");
    jfrc_feed_read(0, true);
    cr_assert_eq(jfrc_pool_take_loss(pool), size - JFRC_HEADER_BYTES);
    jfrc_feed_read(0, true);
    jfrc_feed_read(0, true);
    cr_assert_eq(jfrc_pool_take_loss(pool), 0);
}
