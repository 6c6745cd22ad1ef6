#include "buffers/pool.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "buffers/queue.h"
#include "os/lock.h"
#include "os/time.h"

enum {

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

void jfrc_pool_count_evictions(struct jfrc_pool *pool)
{
    jfrc_lock(&pool->lock);
    pool->counts_evictions = true;
    jfrc_unlock(&pool->lock);
}

int jfrc_pool_move_to_file(struct jfrc_pool *pool, const struct jfrc_file *file, size_t reserved_bytes)
{
    for (int tries = 1;; tries++) {
        jfrc_lock(&pool->lock);
        int error = jfrc_region_move_to_file(pool->region, file, reserved_bytes);
        jfrc_unlock(&pool->lock);
        if (error != EAGAIN || tries == MOVE_TRIES)
            return error;
        jfrc_sleep_until(jfrc_monotonic_ns() + JFRC_NS_PER_MS);
    }
}

void jfrc_pool_evict_before(struct jfrc_pool *pool, uint64_t epoch)
{
    jfrc_lock(&pool->lock);
    while (pool->mode == JFRC_POOL_RETAIN && pool->head && pool->head->epoch < epoch)
        jfrc_queue_evict_oldest(pool);
    jfrc_queue_unlock(pool);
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

static bool collect(struct jfrc_pool *pool, bool is_last_chance)
{
    bool has_all = true;
    jfrc_lock(&pool->writers_lock);
    for (struct jfrc_writer *writer = pool->writers; writer; writer = writer->next) {
        jfrc_lock(&pool->lock);
        if (is_last_chance)
            jfrc_writer_collect_or_lose(writer);
        else
            has_all &= jfrc_writer_collect(writer);
        jfrc_queue_unlock(pool);
    }
    jfrc_unlock(&pool->writers_lock);
    return has_all;
}

bool jfrc_pool_collect(struct jfrc_pool *pool)
{
    return collect(pool, false);
}

void jfrc_pool_collect_or_lose(struct jfrc_pool *pool)
{
    collect(pool, true);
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
    pool->stalled = pool->counts_evictions = false;
    while (mode == JFRC_POOL_OFF && pool->head)
        jfrc_region_release(pool->region, jfrc_queue_pop(pool));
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
        *end = jfrc_queue_pop(pool);
        bytes += jfrc_block_bytes(*end);
        end = &(*end)->next;
    }
    pool->stuck_ms = 0;
    if (pool->queued_bytes <= pool->memory_bytes / 2)
        pool->stalled = false;
    jfrc_unlock(&pool->lock);
    pthread_cond_broadcast(&pool->room_made);
    return list;
}

void jfrc_pool_give_back(struct jfrc_pool *pool, struct jfrc_buffer *list)
{
    jfrc_buffers_release(pool->region, list);
}

bool jfrc_pool_peek(struct jfrc_pool *pool, uint64_t mark,
                    void (*show)(void *context, const uint8_t *events, size_t size), void *context)
{
    jfrc_lock(&pool->lock);
    bool is_behind = pool->peeked_count <= pool->popped_count;
    bool has_one = (is_behind ? pool->popped_count : pool->peeked_count) < mark;
    if (has_one) {
        pool->last_peeked = is_behind ? pool->head : pool->last_peeked->next;
        pool->peeked_count = (is_behind ? pool->popped_count : pool->peeked_count) + 1;
        show(context, jfrc_buffer_events(pool->last_peeked), jfrc_buffer_event_bytes(pool->last_peeked));
    }
    jfrc_unlock(&pool->lock);
    return has_one;
}

void jfrc_pool_wait(struct jfrc_pool *pool, uint64_t deadline_ns)
{
    jfrc_lock(&pool->lock);
    while (!pool->woken && !jfrc_queue_has_batch(pool) &&
           jfrc_wait_until(&pool->batch_ready, &pool->lock, deadline_ns))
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
