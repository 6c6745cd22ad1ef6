#include "buffers/pool_internal.h"

#include <errno.h>
#include <stdlib.h>

#define PATIENCE_NS (JFRC_POOL_PATIENCE_MS * JFRC_NS_PER_MS)

enum {
    /* The queue always has room for this many, so an event larger than the whole pool gets through. */
    MIN_QUEUED_COUNT = 4,
    MIN_LARGE_COUNT = 64, /* of the buffers that busy threads get, if there are to be any */
    MOVE_TRIES = 5000,    /* a millisecond apart */
};

struct jfrc_pool *jfrc_pool_create(struct jfrc_region *region, struct jfrc_pool_sizes sizes)
{
    struct jfrc_pool *pool = calloc(1, sizeof *pool);
    if (!pool)
        return NULL;
    pool->region = region;
    atomic_init(&pool->epoch, 1);
    pthread_mutex_init(&pool->writers_lock, NULL);
    jfrc_init_brief_lock(&pool->lock);
    pthread_cond_init(&pool->batch_ready, NULL);
    pthread_cond_init(&pool->room_made, NULL);
    jfrc_pool_resize(pool, sizes);
    return pool;
}

void jfrc_pool_destroy(struct jfrc_pool *pool)
{
    if (!pool)
        return;
    jfrc_pool_give_back(pool, pool->head);
    pthread_cond_destroy(&pool->room_made);
    pthread_cond_destroy(&pool->batch_ready);
    pthread_mutex_destroy(&pool->lock);
    pthread_mutex_destroy(&pool->writers_lock);
    free(pool);
}

void jfrc_pool_resize(struct jfrc_pool *pool, struct jfrc_pool_sizes sizes)
{
    atomic_store(&pool->thread_bytes, sizes.thread_bytes);
    size_t large_bytes = JFRC_POOL_LARGE_FACTOR * sizes.thread_bytes;
    pool->allows_large =
        large_bytes <= JFRC_POOL_KEPT_BYTES && large_bytes <= sizes.memory_bytes / MIN_LARGE_COUNT;
    jfrc_lock(&pool->lock);
    pool->memory_bytes = sizes.memory_bytes;
    /* The consumer must start while there is still room. */
    pool->batch_bytes =
        sizes.batch_bytes < sizes.memory_bytes / 2 ? sizes.batch_bytes : sizes.memory_bytes / 2;
    jfrc_unlock(&pool->lock);
}

void jfrc_pool_set_blocking(struct jfrc_pool *pool, bool blocks)
{
    jfrc_lock(&pool->lock);
    pool->blocks = blocks;
    jfrc_unlock(&pool->lock);
}

int jfrc_pool_move_to_file(struct jfrc_pool *pool, int fd, size_t reserved_bytes)
{
    for (int tries = 1;; tries++) {
        jfrc_lock(&pool->lock);
        int error = jfrc_region_move_to_file(pool->region, fd, reserved_bytes);
        jfrc_unlock(&pool->lock);
        if (error != EAGAIN || tries == MOVE_TRIES)
            return error;
        jfrc_sleep_until(jfrc_monotonic_ns() + JFRC_NS_PER_MS);
    }
}

static struct jfrc_buffer *pop(struct jfrc_pool *pool)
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

static void evict_oldest(struct jfrc_pool *pool)
{
    struct jfrc_buffer *oldest = pop(pool);
    if (pool->mode == JFRC_POOL_DRAIN)
        jfrc_pool_add_loss(pool, jfrc_buffer_event_bytes(oldest));
    if (oldest->epoch > pool->evicted_epoch)
        pool->evicted_epoch = oldest->epoch;
    oldest->ticket = JFRC_TICKET_MUTED;
    oldest->next = pool->evicted;
    pool->evicted = oldest;
}

void jfrc_pool_unlock(struct jfrc_pool *pool)
{
    struct jfrc_buffer *evicted = pool->evicted;
    pool->evicted = NULL;
    jfrc_unlock(&pool->lock);
    jfrc_pool_give_back(pool, evicted);
}

static void evict_until_room(struct jfrc_pool *pool)
{
    while (is_full(pool))
        evict_oldest(pool);
}

void jfrc_pool_evict_before(struct jfrc_pool *pool, uint64_t epoch)
{
    jfrc_lock(&pool->lock);
    while (pool->mode == JFRC_POOL_RETAIN && pool->head && pool->head->epoch < epoch)
        evict_oldest(pool);
    jfrc_pool_unlock(pool);
}

static bool is_worth_waiting(const struct jfrc_pool *pool, uint64_t now_ns)
{
    return pool->mode == JFRC_POOL_DRAIN &&
           (pool->blocks || (!pool->stalled && pool->blocked_until_ns <= now_ns + PATIENCE_NS));
}

void jfrc_pool_make_room(struct jfrc_pool *pool)
{
    for (uint64_t now_ns; is_full(pool) && is_worth_waiting(pool, now_ns = jfrc_monotonic_ns());) {
        uint64_t popped_before = pool->popped_count;
        if (!jfrc_wait_until(&pool->room_made, &pool->lock, now_ns + PATIENCE_NS) &&
            pool->popped_count == popped_before)
            pool->stalled = true;
    }
    evict_until_room(pool);
}

/* Blocked time counts double, so it piles up exactly when it is more than half of all time. */
void jfrc_pool_note_blocked(struct jfrc_pool *pool, uint64_t since_ns)
{
    uint64_t now_ns = jfrc_monotonic_ns(), most_ns = now_ns + JFRC_NS_PER_SECOND;
    jfrc_lock(&pool->lock);
    uint64_t until_ns =
        (pool->blocked_until_ns > since_ns ? pool->blocked_until_ns : since_ns) + 2 * (now_ns - since_ns);
    pool->blocked_until_ns = until_ns < most_ns ? until_ns : most_ns;
    jfrc_unlock(&pool->lock);
}

static bool has_batch(const struct jfrc_pool *pool)
{
    return pool->mode == JFRC_POOL_DRAIN && pool->head && pool->queued_bytes >= pool->batch_bytes;
}

void jfrc_pool_push(struct jfrc_pool *pool, struct jfrc_buffer *buffer)
{
    if (pool->mode == JFRC_POOL_RETAIN)
        evict_until_room(pool);
    bool had_batch = has_batch(pool);
    if (pool->head)
        pool->tail->next = buffer;
    else
        pool->head = buffer;
    pool->tail = buffer;
    pool->queued_bytes += jfrc_block_bytes(buffer);
    pool->pushed_count++;
    if (!had_batch && has_batch(pool))
        pthread_cond_signal(&pool->batch_ready);
}

void jfrc_pool_collect(struct jfrc_pool *pool)
{
    jfrc_lock(&pool->writers_lock);
    for (struct jfrc_writer *writer = pool->writers; writer; writer = writer->next) {
        jfrc_lock(&pool->lock);
        jfrc_writer_collect(writer);
        jfrc_pool_unlock(pool);
    }
    jfrc_unlock(&pool->writers_lock);
}

void jfrc_pool_set_mode(struct jfrc_pool *pool, enum jfrc_pool_mode mode)
{
    /* No lock: only the consumer, which we are, writes the mode. */
    if (pool->mode == JFRC_POOL_OFF) {
        jfrc_pool_collect(pool);
        jfrc_pool_take_loss(pool);
    }

    jfrc_lock(&pool->lock);
    pool->mode = mode;
    pool->stalled = false;
    while (mode == JFRC_POOL_OFF && pool->head)
        jfrc_region_release(pool->region, pop(pool));
    pthread_cond_broadcast(&pool->room_made);
    jfrc_unlock(&pool->lock);
    jfrc_pool_wake(pool);
}

uint64_t jfrc_pool_mark(struct jfrc_pool *pool)
{
    jfrc_lock(&pool->lock);
    uint64_t mark = pool->pushed_count;
    jfrc_unlock(&pool->lock);
    return mark;
}

struct jfrc_buffer *jfrc_pool_take(struct jfrc_pool *pool, uint64_t mark, size_t max_count)
{
    struct jfrc_buffer *list = NULL;
    struct jfrc_buffer **end = &list;
    size_t bytes = 0;

    jfrc_lock(&pool->lock);
    for (size_t count = 0; count < max_count && bytes <= pool->batch_bytes && pool->popped_count < mark;
         count++) {
        *end = pop(pool);
        bytes += jfrc_block_bytes(*end);
        end = &(*end)->next;
    }
    if (pool->queued_bytes <= pool->memory_bytes / 2)
        pool->stalled = false;
    jfrc_unlock(&pool->lock);
    pthread_cond_broadcast(&pool->room_made);
    return list;
}

void jfrc_pool_give_back(struct jfrc_pool *pool, struct jfrc_buffer *list)
{
    while (list) {
        struct jfrc_buffer *next = list->next;
        jfrc_region_release(pool->region, list);
        list = next;
    }
}

void jfrc_pool_wait(struct jfrc_pool *pool, uint64_t deadline_ns)
{
    jfrc_lock(&pool->lock);
    while (!pool->woken && !has_batch(pool) && jfrc_wait_until(&pool->batch_ready, &pool->lock, deadline_ns))
        continue;
    pool->woken = false;
    jfrc_unlock(&pool->lock);
}

void jfrc_pool_wake(struct jfrc_pool *pool)
{
    jfrc_lock(&pool->lock);
    pool->woken = true;
    pthread_cond_signal(&pool->batch_ready);
    jfrc_unlock(&pool->lock);
}

void jfrc_pool_add_loss(struct jfrc_pool *pool, uint64_t bytes)
{
    jfrc_region_image(pool->region)->lost_bytes += bytes;
}

uint64_t jfrc_pool_take_loss(struct jfrc_pool *pool)
{
    return atomic_exchange(&jfrc_region_image(pool->region)->lost_bytes, 0);
}
