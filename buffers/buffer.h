/*
 * A buffer: a region block that holds a run of whole events from one writer.
 *
 *   data[0 .. consumed)           handed on already
 *   data[consumed .. committed)   whole events
 *   data[committed .. capacity)   the open event, if there is one, and then zeros
 *
 * While a writer has the buffer, its thread alone writes `data` and `committed`; the other fields
 * change under the pool's lock. Once the buffer is queued, only `next` and `ticket` change.
 *
 * A writer's events form one stream of bytes, and each buffer says which part of it it holds. Events
 * are copied before they are marked consumed, so an image may hold them twice but never misses them.
 */
#ifndef JFRC_BUFFERS_BUFFER_H
#define JFRC_BUFFERS_BUFFER_H

#include "buffers/region.h"

enum {
    JFRC_TICKET_NONE = 0,
    JFRC_TICKET_MUTED = 1,       /* its events are to be thrown away, or were evicted */
    JFRC_TICKET_FIRST_BATCH = 2, /* from here on, the number of the consumer's batch that it is in */
};

struct jfrc_buffer {
    _Atomic uint64_t committed; /* an address, because Java stores one here itself */
    uint32_t writer_id;
    uint32_t ticket;
    uint64_t stream_offset; /* of data[0] */
    uint32_t consumed;

    /* These mean nothing outside the process. */
    uint32_t capacity;
    uint64_t epoch : 63;     /* see epoch.h */
    uint64_t is_uniform : 1; /* once it is queued: see jfrc_writer_promise_uniform() */
    struct jfrc_buffer *next;

    uint8_t data[];
};
JFRC_PIN(jfrc_buffer, writer_id, 8);
JFRC_PIN(jfrc_buffer, ticket, 12);
JFRC_PIN(jfrc_buffer, stream_offset, 16);
JFRC_PIN(jfrc_buffer, consumed, 24);
JFRC_PIN(jfrc_buffer, data, 48);

static inline void jfrc_buffer_set_epoch(struct jfrc_buffer *buffer, uint64_t epoch)
{
    buffer->epoch = epoch & (UINT64_MAX >> 1);
}

/* An empty buffer, or NULL when the region is full. It goes back through jfrc_region_release(). */
struct jfrc_buffer *jfrc_buffer_acquire(struct jfrc_region *region, size_t capacity);

/* Releases a whole list. */
void jfrc_buffers_release(struct jfrc_region *region, struct jfrc_buffer *list);

/* As jfrc_region_spare_bytes(), for buffers of this capacity. */
size_t jfrc_buffer_spare_bytes(const struct jfrc_region *region, size_t capacity);

/* The offset in `data` of the end of the last whole event. Signal-safe. */
static inline size_t jfrc_buffer_end(const struct jfrc_buffer *buffer)
{
    /* Acquire: pairs with the release in jfrc_buffer_commit(), or with Java's store fence. */
    return atomic_load_explicit(&buffer->committed, memory_order_acquire) - (uintptr_t)buffer->data;
}

/* Publishes all that lies below `end`. Owner only. Signal-safe. */
static inline void jfrc_buffer_commit(struct jfrc_buffer *buffer, const uint8_t *end)
{
    /* Release: pairs with the acquire in jfrc_buffer_end(), which must see whole events. */
    atomic_store_explicit(&buffer->committed, (uintptr_t)end, memory_order_release);
}

static inline const uint8_t *jfrc_buffer_events(const struct jfrc_buffer *buffer)
{
    return buffer->data + buffer->consumed;
}

static inline size_t jfrc_buffer_event_bytes(const struct jfrc_buffer *buffer)
{
    return jfrc_buffer_end(buffer) - buffer->consumed;
}

/* What is left for the open event and later ones. Signal-safe. */
static inline size_t jfrc_buffer_room(const struct jfrc_buffer *buffer)
{
    return buffer->capacity - jfrc_buffer_end(buffer);
}

/*
 * The eight bytes at offset `end`, which are 0 unless the owner has begun an event there. Every event has
 * its type among them, and writes that before it looks up any constant.
 */
uint64_t jfrc_buffer_peek(const struct jfrc_buffer *buffer, size_t end);

#endif
