#include "buffers/writer.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "buffers/epoch.h"
#include "buffers/queue.h"
#include "os/lock.h"

enum {
    /* Once a thread has written this much in an epoch, it gets large buffers and so comes here less often. */
    BUSY_BYTES = 256 << 10,
    SPARE_BYTES = 1 << 20,
};

static size_t thread_bytes(struct jfrc_pool *pool)
{
    return atomic_load_explicit(&pool->thread_bytes, memory_order_relaxed); /* any recent size will do */
}

/* Queues the writer's events. Returns its buffer if that is now to be released, else NULL. */
static struct jfrc_buffer *hand_over(struct jfrc_writer *writer)
{
    struct jfrc_buffer *buffer = writer->buffer;
    bool worth_queueing =
        jfrc_writer_keeps_events(writer) && jfrc_buffer_event_bytes(buffer) >= buffer->capacity / 2;
    if (!worth_queueing && jfrc_writer_collect(writer))
        return buffer;
    jfrc_queue_push(writer, buffer);
    return NULL;
}

static void make_room_for(struct jfrc_writer *writer)
{
    if (jfrc_writer_keeps_events(writer) && jfrc_buffer_event_bytes(writer->buffer) > 0)
        jfrc_queue_make_room(writer->pool, writer->has_handlers);
}

struct jfrc_writer *jfrc_writer_create(struct jfrc_pool *pool)
{
    struct jfrc_writer *writer = calloc(1, sizeof *writer);
    struct jfrc_buffer *buffer = writer ? jfrc_buffer_acquire(pool->region, thread_bytes(pool)) : NULL;
    if (!buffer) {
        free(writer);
        return NULL;
    }
    writer->pool = pool;
    writer->buffer = buffer;

    jfrc_lock(&pool->writers_lock);
    writer->open_epoch = jfrc_epoch_now(pool) - 1;
    jfrc_queue_place(buffer, ++pool->last_writer_id, 0, writer->open_epoch);
    DL_APPEND(pool->writers,
              writer); /* the consumer walks this list under the same lock, so sees all of the above */
    jfrc_unlock(&pool->writers_lock);
    return writer;
}

void jfrc_writer_destroy(struct jfrc_writer *writer)
{
    if (!writer)
        return;
    struct jfrc_pool *pool = writer->pool;

    /* Wait for room before taking writers_lock, which the consumer needs. */
    jfrc_lock(&pool->lock);
    make_room_for(writer);
    jfrc_queue_unlock(pool);

    jfrc_lock(&pool->writers_lock);
    jfrc_lock(&pool->lock);
    struct jfrc_buffer *spent = hand_over(writer);
    jfrc_queue_unlock(pool);
    DL_DELETE(pool->writers, writer);
    jfrc_unlock(&pool->writers_lock);

    jfrc_region_release(pool->region, spent);
    free(writer);
}

/*
 * A freed block is soonest used again for its own size. So the region grows for one size only while few of
 * the other lie free, and the two together take little more than the pool.
 */
static struct jfrc_buffer *acquire(const struct jfrc_writer *writer, size_t used_bytes, size_t wanted_bytes)
{
    struct jfrc_region *region = writer->pool->region;
    size_t usual = thread_bytes(writer->pool);
    if (used_bytes + wanted_bytes > usual) /* doubling keeps the copying linear for an event that grows */
        return jfrc_buffer_acquire(region, 2 * used_bytes + wanted_bytes);

    size_t large = atomic_load_explicit(&writer->pool->allows_large, memory_order_relaxed)
                       ? JFRC_POOL_LARGE_FACTOR * usual
                       : usual;
    size_t best = writer->is_busy ? large : usual, other = writer->is_busy ? usual : large;
    bool takes_other =
        jfrc_buffer_spare_bytes(region, other) >= SPARE_BYTES && jfrc_buffer_spare_bytes(region, best) == 0;
    struct jfrc_buffer *buffer = jfrc_buffer_acquire(region, takes_other ? other : best);
    return buffer ? buffer : jfrc_buffer_acquire(region, other);
}

bool jfrc_writer_refill(struct jfrc_writer *writer, size_t used_bytes, size_t wanted_bytes)
{
    struct jfrc_pool *pool = writer->pool;
    struct jfrc_buffer *old = writer->buffer;
    size_t end = jfrc_buffer_end(old);

    bool sane = used_bytes <= old->capacity - end && wanted_bytes <= JFRC_BLOCK_MAX_BYTES;
    struct jfrc_buffer *fresh = sane ? acquire(writer, used_bytes, wanted_bytes) : NULL;
    if (!fresh) {
        memset(old->data + end, 0, old->capacity - end);
        jfrc_pool_add_loss(pool, used_bytes + wanted_bytes);
        return false;
    }
    memcpy(fresh->data, old->data + end, used_bytes ? used_bytes : wanted_bytes > 0); /* or just its mark */

    jfrc_lock(&pool->lock);
    make_room_for(writer);
    fresh->ticket = old->ticket;
    jfrc_queue_place(fresh, old->writer_id, old->stream_offset + end, writer->open_epoch);
    struct jfrc_buffer *spent = hand_over(writer);
    writer->buffer = fresh; /* other threads read this only under the lock */
    writer->is_busy = fresh->stream_offset - writer->visited_offset >= BUSY_BYTES;
    atomic_store_explicit(&writer->is_uniform, writer->promises_uniform,
                          memory_order_relaxed); /* under the lock */
    jfrc_queue_unlock(pool);

    jfrc_region_release(pool->region, spent);
    return true;
}

bool jfrc_writer_is_oversized(const struct jfrc_writer *writer)
{
    return writer->buffer->capacity > JFRC_POOL_KEPT_BYTES &&
           writer->buffer->capacity > thread_bytes(writer->pool);
}

void jfrc_writer_open_event(struct jfrc_writer *writer)
{
    /* The event's size replaces this byte. Even a full buffer has room for it. */
    *(volatile uint8_t *)&writer->buffer->data[jfrc_buffer_end(writer->buffer)] = 1;
}

void jfrc_writer_cancel_event(struct jfrc_writer *writer)
{
    writer->buffer->data[jfrc_buffer_end(writer->buffer)] = 0;
}

void jfrc_writer_promise_uniform(struct jfrc_writer *writer)
{
    writer->promises_uniform = true;
}

void jfrc_writer_beware_of_handlers(struct jfrc_writer *writer)
{
    writer->has_handlers = true;
}

void jfrc_writer_note_mixed(struct jfrc_writer *writer)
{
    /* Relaxed: the event's commit releases it, and jfrc_queue_push() reads it after acquiring that. */
    atomic_store_explicit(&writer->is_uniform, false, memory_order_relaxed);
}

void jfrc_writer_mute(struct jfrc_writer *writer, bool muted)
{
    jfrc_lock(&writer->pool->lock);
    if (writer->muted != muted) {
        jfrc_writer_collect_or_lose(writer);
        writer->muted = muted;
        writer->buffer->ticket = muted ? JFRC_TICKET_MUTED : JFRC_TICKET_NONE;
    }
    jfrc_queue_unlock(writer->pool);
}
