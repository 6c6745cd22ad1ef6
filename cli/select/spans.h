/*
 * Which events were open on which thread, and when. An event is written when it ends, so what happened during
 * it may be many chunks earlier: all spans are gathered before the first is looked up. They are kept in a
 * temporary file, as sorted blocks, so that memory does not grow with the recording.
 */
#ifndef JFRC_CLI_SPANS_H
#define JFRC_CLI_SPANS_H

#include "select/occasion.h"
#include "support/buffer.h"

struct spans;

struct spans *spans_create(void);
void spans_destroy(struct spans *spans);

/* Adds the spans of one chunk; several may be at work at once. Starts zeroed but for the first three. */
struct span_writer {
    struct spans *spans;
    struct jfrc_clock clock;
    uint32_t process;
    struct buffer pending[2]; /* those that began in the chunk, and those that began before it */
};

/* `thread` is from thread_identity(), and `label` is the caller's. */
void span_writer_add(struct span_writer *writer, uint64_t thread, struct interval interval, uint32_t label);
void span_writer_finish(struct span_writer *writer);

/* After the last writer, and before the first finder. */
void spans_seal(struct spans *spans);

/* Looks up the events of one chunk; several may be at work at once. */
struct span_finder;

struct span_finder *span_finder_create(const struct spans *spans, const struct jfrc_chunk *chunk,
                                       uint32_t process);
void span_finder_destroy(struct span_finder *finder);

/* Finds the span of that thread that holds all of `interval`; of several, the one that began last. */
bool span_find(struct span_finder *finder, uint64_t thread, struct interval interval, uint32_t *label);

#endif
