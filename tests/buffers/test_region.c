#include <stdlib.h>
#include <string.h>

#include "tests/buffers/fixture.h"

TestSuite(region, .init = set_up, .fini = tear_down);

static bool is_zero(const uint8_t *bytes, size_t size)
{
    return size == 0 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0);
}

Test(region, blocks_come_back_zeroed_and_waste_little)
{
    for (size_t size = 1; size < 8 << 20; size += size / 7 + 1) {
        uint8_t *block = jfrc_region_acquire(region, size);
        cr_assert(block && is_zero(block, size));
        cr_assert_geq(jfrc_block_bytes(block), size + 8);
        cr_assert_leq(jfrc_block_bytes(block),
                      (size < 256 << 10 ? size + size / 8 : 2 * size) + 2 * JFRC_LINE_BYTES);
        memset(block, 0xff, size);
        jfrc_region_release(region, block);
        cr_assert_eq(jfrc_region_acquire(region, size), block);
        cr_assert(is_zero(block, size));
        jfrc_region_release(region, block);
    }
}

Test(region, refuses_past_its_limit_and_carries_on)
{
    cr_assert_null(jfrc_region_acquire(region, 512 << 20));
    cr_assert_null(jfrc_region_acquire(region, SIZE_MAX));
    cr_assert_not_null(jfrc_region_acquire(region, 100));
}

struct recovery {
    const uint8_t *image;
    uint8_t stream[1 << 16];
    size_t stream_bytes;
};

/* What recovery does: turn the address into an offset, and put the events where they belong. */
static void recover_block(void *context, enum jfrc_block_type type, const void *payload, size_t payload_bytes)
{
    struct recovery *recovery = context;
    const struct jfrc_buffer *buffer = payload;
    uint64_t base = ((const struct jfrc_region_header *)recovery->image)->base_address;
    size_t end = buffer->committed - base - (size_t)(buffer->data - recovery->image);
    cr_assert(type == JFRC_BLOCK_EVENTS && buffer->writer_id == 1 && sizeof *buffer + end <= payload_bytes);
    memcpy(recovery->stream + buffer->stream_offset + buffer->consumed, jfrc_buffer_events(buffer),
           end - buffer->consumed);
    if (buffer->stream_offset + end > recovery->stream_bytes)
        recovery->stream_bytes = buffer->stream_offset + end;
}

Test(region, a_copy_of_it_holds_every_committed_event)
{
    struct jfrc_writer *writer = jfrc_writer_create(pool);
    for (uint32_t number = 0; number < 300; number++) {
        commit_event(writer, (struct event){20 + number % 90, 0, number});
        if (number % 41 == 0)
            jfrc_pool_collect(pool);
    }
    build_event(writer, (struct event){50, 0, 300});

    size_t size = jfrc_region_image(region)->top;
    uint8_t *image = memcpy(malloc(size), jfrc_region_image(region), size);
    jfrc_writer_destroy(writer);
    static struct recovery recovery;
    recovery.image = image;
    cr_assert(jfrc_region_walk(image, size, recover_block, &recovery));
    struct tally tally = {0};
    count_events(&tally, recovery.stream, recovery.stream_bytes);
    cr_assert(tally.count == 300 && tally.gaps == 0);

    cr_assert_not(jfrc_region_walk(image, size - 1, recover_block, &recovery), "it is cut short");
    memset(image + JFRC_LINE_BYTES, 0xff, 4);
    cr_assert_not(jfrc_region_walk(image, size, recover_block, &recovery), "a block's size is wrong");
    free(image);
}
