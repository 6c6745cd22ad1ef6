#include "buffers/buffer.h"

enum {
    PEEK_BYTES = 8
};

static size_t payload_bytes(size_t capacity)
{
    return sizeof(struct jfrc_buffer) + capacity + PEEK_BYTES;
}

size_t jfrc_buffer_spare_bytes(const struct jfrc_region *region, size_t capacity)
{
    return jfrc_region_spare_bytes(region, payload_bytes(capacity));
}

struct jfrc_buffer *jfrc_buffer_acquire(struct jfrc_region *region, size_t capacity)
{
    struct jfrc_buffer *buffer = jfrc_region_acquire(region, payload_bytes(capacity));
    if (buffer) {
        buffer->capacity = (uint32_t)capacity;
        jfrc_buffer_commit(buffer, buffer->data);
    }
    return buffer;
}

/* Races with the owner's plain stores by design; epoch.h says why a stale answer does no harm. */
__attribute__((no_sanitize("thread"))) uint64_t jfrc_buffer_peek(const struct jfrc_buffer *buffer, size_t end)
{
    const volatile uint8_t *event = buffer->data + end;
    uint64_t seen = 0;
    for (int i = 0; i < PEEK_BYTES; i++)
        seen = seen << 8 | event[i];
    return seen;
}

void jfrc_buffers_release(struct jfrc_region *region, struct jfrc_buffer *list)
{
    for (struct jfrc_buffer *next; list; list = next) {
        next = list->next;
        jfrc_region_release(region, list);
    }
}
