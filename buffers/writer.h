/*
 * A writer: one thread's end of the pool.
 *
 * The owner builds an event at the buffer's committed position and publishes it with
 * jfrc_buffer_commit(). It comes here only when the buffer is full. Calls are the owner's unless said.
 */
#ifndef JFRC_BUFFERS_WRITER_H
#define JFRC_BUFFERS_WRITER_H

#include "buffers/pool.h"

struct jfrc_writer;

/* NULL when out of memory. */
struct jfrc_writer *jfrc_writer_create(struct jfrc_pool *pool);

/* Hands the writer's events to the pool. */
void jfrc_writer_destroy(struct jfrc_writer *writer);

/* Borrowed until the next refill. Inline for each event's sake: it is the writer's first member. */
static inline struct jfrc_buffer *jfrc_writer_buffer(const struct jfrc_writer *writer)
{
    return *(struct jfrc_buffer *const *)writer;
}

/*
 * Changes to an empty buffer, moves the `used_bytes` of the open event to its start, and leaves
 * room for `wanted_bytes` more. On failure the old buffer stays, and the open event must be given
 * up: it is counted as lost, with the size that it asked for.
 */
bool jfrc_writer_refill(struct jfrc_writer *writer, size_t used_bytes, size_t wanted_bytes);

/* Was the buffer made for one large event? If so, refill once the event is committed. */
bool jfrc_writer_is_oversized(const struct jfrc_writer *writer);

/* Counts an event as open from now, for an owner that needs a constant before it writes any byte. */
void jfrc_writer_open_event(struct jfrc_writer *writer);
void jfrc_writer_cancel_event(struct jfrc_writer *writer);

/*
 * The owner promises that the events of each new buffer all refer to the same constants, so that the consumer
 * need read only the first. Before it commits one that differs, it must take the promise back for that
 * buffer.
 */
void jfrc_writer_promise_uniform(struct jfrc_writer *writer);
void jfrc_writer_note_mixed(struct jfrc_writer *writer); /* signal-safe */

/* From now on, a refill may come from a signal handler. */
void jfrc_writer_beware_of_handlers(struct jfrc_writer *writer);

/* Any thread. Events committed while a writer is muted are thrown away, and are no loss. */
void jfrc_writer_mute(struct jfrc_writer *writer, bool muted);

#endif
