#include "buffers/epoch.h"

#include "buffers/queue.h"
#include "os/lock.h"

uint64_t jfrc_epoch_now(struct jfrc_pool *pool)
{
    return atomic_load(&pool->epoch);
}

static uint64_t older(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static void visit(struct jfrc_writer *writer, uint64_t ended_epoch)
{
    struct jfrc_buffer *buffer = writer->buffer;
    size_t end = jfrc_buffer_end(buffer);
    uint64_t event = jfrc_buffer_peek(buffer, end);
    bool open = event != 0;
    bool moved = buffer->stream_offset + end != writer->visited_offset;
    if (moved || event != writer->visited_event) /* a new event may lie over an abandoned one */
        writer->epochs_unmoved = 0;
    writer->visited_offset = buffer->stream_offset + end;
    writer->visited_event = event;

    if (!open || writer->epochs_unmoved == JFRC_EPOCHS_UNTIL_ABANDONED) {
        writer->open_epoch = ended_epoch;
    } else {
        if (moved) /* so this event began after the last visit */
            writer->open_epoch = ended_epoch - 1;
        writer->epochs_unmoved++;
    }

    /* Small copies would waste a retaining pool, so there events stay until newer ones were evicted. */
    struct jfrc_pool *pool = writer->pool;
    if (pool->mode != JFRC_POOL_RETAIN || end == buffer->consumed || buffer->epoch < pool->evicted_epoch)
        jfrc_writer_collect(writer);
}

uint64_t jfrc_epoch_advance(struct jfrc_pool *pool)
{
    jfrc_lock(&pool->writers_lock);
    uint64_t ended_epoch = atomic_fetch_add(&pool->epoch, 1);
    uint64_t oldest = ended_epoch;
    for (struct jfrc_writer *writer = pool->writers; writer; writer = writer->next) {
        jfrc_lock(&pool->lock);
        visit(writer, ended_epoch);
        oldest = older(oldest, writer->buffer->epoch);
        jfrc_queue_unlock(pool);
    }
    jfrc_unlock(&pool->writers_lock);

    /* The queue comes last, because events move from writers to it. */
    jfrc_lock(&pool->lock);
    for (const struct jfrc_buffer *buffer = pool->head; buffer; buffer = buffer->next)
        oldest = older(oldest, buffer->epoch);
    jfrc_unlock(&pool->lock);
    return oldest;
}
