#include "buffers/queue.h"

#include <string.h>

#include "os/fence.h"
#include "os/lock.h"
#include "os/time.h"

#define PATIENCE_NS (JFRC_POOL_PATIENCE_MS * JFRC_NS_PER_MS)

enum {
    /* The queue always has room for this many, so an event larger than the whole pool gets through. */
    MIN_QUEUED_COUNT = 4,
};

struct jfrc_buffer *jfrc_queue_pop(struct jfrc_pool *pool)
{
    struct jfrc_buffer *buffer = pool->head;
    pool->head = buffer->next;
    buffer->next = NULL;
    pool->queued_bytes -= jfrc_block_bytes(buffer);
    pool->popped_count++;
    return buffer;
}

static bool is_full(const struct jfrc_pool *pool)
{
    return pool->head && pool->queued_bytes >= pool->memory_bytes &&
           pool->pushed_count - pool->popped_count >= MIN_QUEUED_COUNT;
}

void jfrc_queue_evict_oldest(struct jfrc_pool *pool)
{
    struct jfrc_buffer *oldest = jfrc_queue_pop(pool);
    if (pool->mode == JFRC_POOL_DRAIN || pool->counts_evictions)
        jfrc_region_image(pool->region)->lost_bytes += jfrc_buffer_event_bytes(oldest);
    if (oldest->epoch > pool->evicted_epoch)
        pool->evicted_epoch = oldest->epoch;
    oldest->ticket = JFRC_TICKET_MUTED;
    oldest->next = pool->evicted;
    pool->evicted = oldest;
}

void jfrc_queue_unlock(struct jfrc_pool *pool)
{
    struct jfrc_buffer *evicted = pool->evicted;
    pool->evicted = NULL;
    jfrc_unlock(&pool->lock);
    jfrc_buffers_release(pool->region, evicted);
}

static void evict_until_room(struct jfrc_pool *pool)
{
    while (is_full(pool))
        jfrc_queue_evict_oldest(pool);
}

static bool is_worth_waiting(const struct jfrc_pool *pool, uint64_t now_ns, bool may_be_handler)
{
    if (pool->mode != JFRC_POOL_DRAIN)
        return false;
    return pool->blocks ? pool->stuck_ms < (may_be_handler ? JFRC_POOL_STUCK_MS : JFRC_POOL_DEADLOCK_MS)
                        : !pool->stalled && pool->blocked_until_ns <= now_ns + PATIENCE_NS;
}

void jfrc_queue_make_room(struct jfrc_pool *pool, bool may_be_handler)
{
    unsigned idle_ms = 0;
    for (uint64_t now_ns;
         is_full(pool) && is_worth_waiting(pool, now_ns = jfrc_monotonic_ns(), may_be_handler);) {
        uint64_t popped_before = pool->popped_count;
        bool was_in_vain = !jfrc_wait_until(&pool->room_made, &pool->lock, now_ns + PATIENCE_NS) &&
                           pool->popped_count == popped_before;
        pool->stalled |= was_in_vain;
        idle_ms = was_in_vain && !jfrc_files_are_busy() ? idle_ms + JFRC_POOL_PATIENCE_MS : 0;
        pool->stuck_ms = idle_ms > pool->stuck_ms ? idle_ms : pool->stuck_ms;
    }
    evict_until_room(pool);
}

bool jfrc_queue_has_batch(const struct jfrc_pool *pool)
{
    return pool->mode == JFRC_POOL_DRAIN && pool->head && pool->queued_bytes >= pool->batch_bytes;
}

static void append(struct jfrc_pool *pool, struct jfrc_buffer *buffer)
{
    if (pool->mode == JFRC_POOL_RETAIN)
        evict_until_room(pool);
    bool had_batch = jfrc_queue_has_batch(pool);
    if (pool->head)
        pool->tail->next = buffer;
    else
        pool->head = buffer;
    pool->tail = buffer;
    pool->queued_bytes += jfrc_block_bytes(buffer);
    pool->pushed_count++;
    if (!had_batch && jfrc_queue_has_batch(pool))
        pthread_cond_signal(&pool->batch_ready);
}

void jfrc_queue_place(struct jfrc_buffer *buffer, uint32_t writer_id, uint64_t stream_offset, uint64_t epoch)
{
    buffer->writer_id = writer_id;
    buffer->stream_offset = stream_offset;
    jfrc_buffer_set_epoch(buffer, epoch);
    jfrc_block_publish(buffer, JFRC_BLOCK_EVENTS);
}

bool jfrc_writer_keeps_events(const struct jfrc_writer *writer)
{
    return !writer->muted && writer->pool->mode != JFRC_POOL_OFF;
}

/* After the end of the events has been read, so that the flag covers them. */
void jfrc_queue_push(struct jfrc_writer *writer, struct jfrc_buffer *buffer)
{
    buffer->is_uniform = atomic_load_explicit(&writer->is_uniform, memory_order_relaxed);
    append(writer->pool, buffer);
}

void jfrc_writer_collect_or_lose(struct jfrc_writer *writer)
{
    if (jfrc_writer_collect(writer))
        return;
    size_t bytes = jfrc_buffer_event_bytes(writer->buffer);
    writer->buffer->consumed += (uint32_t)bytes;
    jfrc_region_image(writer->pool->region)->lost_bytes += bytes;
}

bool jfrc_writer_collect(struct jfrc_writer *writer)
{
    struct jfrc_buffer *buffer = writer->buffer;
    size_t bytes = jfrc_buffer_event_bytes(buffer);
    if (bytes > 0 && jfrc_writer_keeps_events(writer)) {
        struct jfrc_buffer *copy = jfrc_buffer_acquire(writer->pool->region, bytes);
        if (!copy)
            return false;
        memcpy(copy->data, jfrc_buffer_events(buffer), bytes);
        jfrc_buffer_commit(copy, copy->data + bytes);
        jfrc_queue_place(copy, buffer->writer_id, buffer->stream_offset + buffer->consumed, buffer->epoch);
        jfrc_queue_push(writer, copy);
    }
    jfrc_fence_stores(); /* the copy first, whenever the process dies */
    buffer->consumed += (uint32_t)bytes;
    jfrc_buffer_set_epoch(buffer, writer->open_epoch);
    return true;
}
