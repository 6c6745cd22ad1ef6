/*
 * The global pool: a queue of buffers, oldest first, between the writers and one consumer.
 *
 * A full thread buffer joins the queue as it is, and the thread takes an empty one. A buffer that is
 * mostly empty is copied into one that fits, so memory is spent on events and not on gaps.
 *
 * All calls are thread-safe, but the consumer's calls must not overlap each other.
 */
#ifndef JFRC_BUFFERS_POOL_H
#define JFRC_BUFFERS_POOL_H

#include "buffers/buffer.h"
#include "buffers/mode.h"

struct jfrc_pool_sizes {
    size_t thread_bytes; /* of a thread buffer */
    size_t batch_bytes;  /* the consumer is woken for this much, and takes this much at a time */
    size_t memory_bytes; /* of the whole queue */
};

struct jfrc_pool;

/* Borrows `region`. The pool starts OFF. NULL on failure. */
struct jfrc_pool *jfrc_pool_create(struct jfrc_region *region, struct jfrc_pool_sizes sizes);

/* All writers must have been destroyed. */
void jfrc_pool_destroy(struct jfrc_pool *pool);

/* A thread gets the new buffer size with its next buffer. */
void jfrc_pool_resize(struct jfrc_pool *pool, struct jfrc_pool_sizes sizes);

/* With `blocks`, a writer waits for room in a draining pool, unless the consumer is stuck (mode.h). */
void jfrc_pool_set_blocking(struct jfrc_pool *pool, bool blocks);

/* For a pool that retains only until it is drained again: what it evicts is lost. A new mode ends that. */
void jfrc_pool_count_evictions(struct jfrc_pool *pool);

/* Consumer, while the pool is OFF. As jfrc_region_move_to_file(), but it waits for its moment. */
int jfrc_pool_move_to_file(struct jfrc_pool *pool, const struct jfrc_file *file, size_t reserved_bytes);

/* Consumer. A retaining pool evicts its oldest buffers, as long as they are from before `epoch`. */
void jfrc_pool_evict_before(struct jfrc_pool *pool, uint64_t epoch);

/* Consumer. Entering or leaving OFF throws away all events committed so far. */
void jfrc_pool_set_mode(struct jfrc_pool *pool, enum jfrc_pool_mode mode);

/* Consumer. Queues every event committed before the call, wherever it is. False if the region had no room for
 * some. The first leaves those where they are, and the second counts them as lost. */
bool jfrc_pool_collect(struct jfrc_pool *pool);
void jfrc_pool_collect_or_lose(struct jfrc_pool *pool);

/* A mark behind the last buffer that is queued now. */
uint64_t jfrc_pool_mark(struct jfrc_pool *pool);

/* Consumer. Hands over a list of up to `max_count` buffers from before `mark`, or NULL. */
struct jfrc_buffer *jfrc_pool_take(struct jfrc_pool *pool, uint64_t mark, size_t max_count);
void jfrc_pool_give_back(struct jfrc_pool *pool, struct jfrc_buffer *list);

/* Consumer. The events of the oldest buffer before `mark` that no call has shown, under the pool's lock. */
bool jfrc_pool_peek(struct jfrc_pool *pool, uint64_t mark,
                    void (*show)(void *context, const uint8_t *events, size_t size), void *context);

/* Returns when a batch is ready to drain, at the deadline, or after jfrc_pool_wake(). */
void jfrc_pool_wait(struct jfrc_pool *pool, uint64_t deadline_ns);
void jfrc_pool_wake(struct jfrc_pool *pool);

/* Consumer. It has been asleep in a system call from `since_ns` until now. */
void jfrc_pool_note_blocked(struct jfrc_pool *pool, uint64_t since_ns);

/* Signal-safe. */
void jfrc_pool_add_loss(struct jfrc_pool *pool, uint64_t bytes);

/* The bytes lost since the last call. */
uint64_t jfrc_pool_take_loss(struct jfrc_pool *pool);

#endif
