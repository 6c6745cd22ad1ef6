/* The queue of full buffers, which pool.c, writer.c and epoch.c share. Locks nest as writers_lock, lock, the
 * region's lock. */
#ifndef JFRC_BUFFERS_QUEUE_H
#define JFRC_BUFFERS_QUEUE_H

#include <pthread.h>

#include "buffers/buffer.h"
#include "buffers/mode.h"

enum {
    /* A thread keeps a buffer that grew to this size, since its next event is likely as large. */
    JFRC_POOL_KEPT_BYTES = 64 << 10,
    JFRC_POOL_LARGE_FACTOR = 4, /* of a busy thread's buffer */
};

/* The pool's lock guards every field. The owner alone changes `buffer` and `is_busy`, so may read them
 * freely. */
struct jfrc_writer {
    struct jfrc_buffer *buffer; /* its epoch covers the unconsumed events and the open one */
    struct jfrc_pool *pool;
    bool is_busy;
    bool muted;
    bool has_handlers; /* the owner's alone */
    bool promises_uniform;
    _Atomic bool is_uniform; /* of its buffer. The owner clears it without the lock, and the next commit
                                publishes that */

    uint64_t open_epoch;     /* covers the open event and later ones */
    uint64_t visited_offset; /* the stream's end when the epoch last advanced */
    uint64_t visited_event;  /* and what jfrc_buffer_peek() gave there */
    unsigned epochs_unmoved;

    struct jfrc_writer *prev, *next; /* guarded by writers_lock */
};
_Static_assert(offsetof(struct jfrc_writer, buffer) == 0, "jfrc_writer_buffer() reads it here");

struct jfrc_pool {
    struct jfrc_region *region;
    _Atomic uint64_t epoch;
    _Atomic size_t thread_bytes;
    _Atomic bool allows_large;

    pthread_mutex_t writers_lock; /* makes it safe to free a writer */
    struct jfrc_writer *writers;
    uint32_t last_writer_id;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t batch_ready;
    pthread_cond_t room_made;
    enum jfrc_pool_mode mode;
    size_t batch_bytes;
    size_t memory_bytes;
    struct jfrc_buffer *head, *tail;
    struct jfrc_buffer *evicted; /* until the lock is dropped */
    size_t queued_bytes;
    uint64_t pushed_count, popped_count;
    uint64_t peeked_count;
    const struct jfrc_buffer *last_peeked; /* in the queue while that is above `popped_count` */
    uint64_t blocked_until_ns;             /* runs ahead of the clock while the consumer is mostly blocked */
    uint64_t evicted_epoch;                /* the newest epoch of which a buffer was evicted */
    bool blocks;                           /* writers wait for the disk however long it takes */
    bool stalled;                          /* a writer waited in vain */
    unsigned stuck_ms;                     /* the longest wait for a consumer that is not at the disk */
    bool counts_evictions;                 /* although it retains */
    bool woken;
};

/* The rest need the pool's lock. */

/* Drops the lock, and only then releases what was evicted: zeroing cold memory takes a microsecond. */
void jfrc_queue_unlock(struct jfrc_pool *pool);

/* Writers call this before they queue. It may drop the lock while it waits. */
void jfrc_queue_make_room(struct jfrc_pool *pool, bool may_be_handler);

/* Queues a buffer of the writer's, after the end of its events has been read. */
void jfrc_queue_push(struct jfrc_writer *writer, struct jfrc_buffer *buffer);

/* These two need a queue that is not empty. */
struct jfrc_buffer *jfrc_queue_pop(struct jfrc_pool *pool);
void jfrc_queue_evict_oldest(struct jfrc_pool *pool);

/* Is there enough to wake the consumer for? */
bool jfrc_queue_has_batch(const struct jfrc_pool *pool);

/* Says which part of whose stream the buffer holds, and shows it to recovery. */
void jfrc_queue_place(struct jfrc_buffer *buffer, uint32_t writer_id, uint64_t stream_offset, uint64_t epoch);

bool jfrc_writer_keeps_events(const struct jfrc_writer *writer);

/* Queues a copy of the writer's whole events, and leaves it its buffer. False when out of memory. */
bool jfrc_writer_collect(struct jfrc_writer *writer);

/* Likewise for their last chance: if they cannot be queued, they are counted as lost. */
void jfrc_writer_collect_or_lose(struct jfrc_writer *writer);

#endif
