/* Writes chunks by hand, for tests of the reader. */
#ifndef JFRC_TESTS_BUILDER_H
#define JFRC_TESTS_BUILDER_H

#include "jfr/format/bytes.h"
#include "jfr/format/header.h"

/* Starts zeroed. A record is gathered in `body` and then added to `bytes`. */
struct builder {
    struct jfrc_bytes bytes;
    struct jfrc_bytes body;
    struct jfrc_header header;
    size_t chunk_start;
};

/*
 * A descriptor with the primitive types, String and the annotations Timestamp, Timespan and Unsigned,
 * and then one type for each line of `types`:
 *
 *     ID NAME event|struct|simple FIELD...
 *
 * A field is NAME:TYPE, then "*" if it is pooled, "[" if it is an array, and "@ANNOTATION=VALUE". TYPE
 * is an id, or one of the letters Z B C S I J F D for the primitives and T for String.
 */
void build_descriptor(struct jfrc_bytes *out, const char *types);

enum {
    STRING_ID = 18,
};

/* The clock starts at tick 1000, 1,000,000,000 s after 1970, and counts 2 ticks each nanosecond. */
void begin_chunk(struct builder *builder);
void end_chunk(struct builder *builder);

/* Each letter of `layout` takes an argument: v a uint64_t, i an int, b a byte, s a string or NULL, d a
 * double. */
void add_values(struct builder *builder, const char *layout, ...);

/* These end a record. A checkpoint's body is its pools. */
void add_event(struct builder *builder, uint64_t type_id);
void add_checkpoint(struct builder *builder, int pool_count);
void add_metadata(struct builder *builder, const char *types);

/* A chunk with threads, stack traces, a circle of constants and every kind of value. It has 12 events. */
void add_sample_chunk(struct builder *builder);

void builder_free(struct builder *builder);

#endif
