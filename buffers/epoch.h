/*
 * Epochs say when a constant that is no longer handed out may be freed.
 *
 * A library has no safepoint: a thread may look up a key, be descheduled, and publish its event many
 * rotations later. So each buffer carries an epoch, which promises that none of its events uses a
 * constant retired in an earlier one. A writer's epoch moves on only when it is seen to have no event
 * open, or to have finished the one it had.
 *
 * Writers pay nothing for this, not even a fence. The price is that a look at a writer may miss its
 * last few stores, so what is seen on entering an epoch is only trusted for the one before. Epochs
 * last many milliseconds, and a store waits in a core for well under one.
 *
 * That needs no order among the writer's stores, so it holds on AArch64 as on x86. All it takes from C11 is
 * that a store becomes visible in a reasonable time (7.17.3). An event whose first bytes are not visible yet
 * began moments ago, and so did its look-ups, even if the processor made them early. The events themselves
 * are read only below `committed`, which is released and acquired.
 */
#ifndef JFRC_BUFFERS_EPOCH_H
#define JFRC_BUFFERS_EPOCH_H

#include "buffers/pool.h"

enum {
    JFRC_EPOCH_MS = 250,
    /* An event open this long was abandoned (by a stack overflow, say) and protects nothing more. */
    JFRC_EPOCHS_UNTIL_ABANDONED = 60 * 1000 / JFRC_EPOCH_MS,
};

/* The epoch in which to retire a constant, read after its key was last handed out. Any thread. */
uint64_t jfrc_epoch_now(struct jfrc_pool *pool);

/*
 * Consumer, at most every JFRC_EPOCH_MS. Begins a new epoch, and queues events that have been lying
 * in thread buffers. Returns the oldest epoch of all events in the pool, its writers and the future:
 * constants retired before it are needed only for buffers that the consumer has already taken.
 */
uint64_t jfrc_epoch_advance(struct jfrc_pool *pool);

#endif
