#include "tests/buffers/fixture.h"

#include <string.h>

struct jfrc_region *region;
struct jfrc_pool *pool;

void set_up(void)
{
    region = jfrc_region_create(256 << 20);
    pool = jfrc_pool_create(region, (struct jfrc_pool_sizes){THREAD_BYTES, MEMORY_BYTES / 8, MEMORY_BYTES});
    jfrc_pool_set_mode(pool, JFRC_POOL_DRAIN);
}

void tear_down(void)
{
    jfrc_pool_destroy(pool);
    jfrc_region_destroy(region);
}

static uint8_t *make_room(struct jfrc_writer *writer, size_t used, size_t wanted)
{
    struct jfrc_buffer *buffer = jfrc_writer_buffer(writer);
    if (jfrc_buffer_end(buffer) + used + wanted > buffer->capacity &&
        !jfrc_writer_refill(writer, used, wanted))
        abort();
    buffer = jfrc_writer_buffer(writer);
    return buffer->data + jfrc_buffer_end(buffer) + used;
}

const uint8_t *build_event(struct jfrc_writer *writer, struct event event)
{
    size_t rest = event.bytes - sizeof event;
    memcpy(make_room(writer, 0, sizeof event), &event, sizeof event);
    return (uint8_t *)memset(make_room(writer, sizeof event, rest), (int)event.number, rest) + rest;
}

void commit_event(struct jfrc_writer *writer, struct event event)
{
    const uint8_t *end = build_event(writer, event);
    jfrc_buffer_commit(jfrc_writer_buffer(writer), end);
    if (jfrc_writer_is_oversized(writer) && !jfrc_writer_refill(writer, 0, 0))
        abort();
}

void count_events(struct tally *tally, const uint8_t *events, size_t size)
{
    for (struct event event; size > 0; events += event.bytes, size -= event.bytes) {
        memcpy(&event, events, sizeof event);
        bool whole = event.bytes >= sizeof event && event.bytes <= size && event.writer < MAX_WRITERS;
        for (size_t i = sizeof event; whole && i < event.bytes; i++)
            whole = events[i] == (uint8_t)event.number;
        if (!whole || event.number < tally->next[event.writer])
            cr_assert_fail("event %u is damaged or repeated", event.number);

        if (tally->next[event.writer] == 0)
            tally->first[event.writer] = event.number;
        else
            tally->gaps += event.number != tally->next[event.writer];
        tally->next[event.writer] = event.number + 1;
        tally->count++;
        tally->bytes += event.bytes;
    }
}

void drain(struct tally *tally)
{
    uint64_t mark = jfrc_pool_mark(pool);
    for (struct jfrc_buffer *list; (list = jfrc_pool_take(pool, mark, 16));) {
        for (const struct jfrc_buffer *buffer = list; buffer; buffer = buffer->next)
            count_events(tally, jfrc_buffer_events(buffer), jfrc_buffer_event_bytes(buffer));
        jfrc_pool_give_back(pool, list);
    }
}
