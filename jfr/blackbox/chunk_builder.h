/*
 * Builds a finished chunk of records that may be damaged. Each is checked against the schema, and left out if
 * it does not fit. Signal-safe for a thread that avoids the heap (os/memory.h).
 */
#ifndef JFRC_BLACKBOX_CHUNK_BUILDER_H
#define JFRC_BLACKBOX_CHUNK_BUILDER_H

#include "jfr/blackbox/output.h"
#include "jfr/format/cursor.h"
#include "jfr/format/schema.h"

/* Starts zeroed, but for the schema, and the header's version and times. */
struct jfrc_builder {
    const struct jfrc_schema *schema;
    struct jfrc_header header;

    struct jfrc_bytes records;
    uint64_t last_ticks; /* at which an event ended */
    uint64_t event_count;
    uint64_t trailing_count; /* of events after the last checkpoint */
    uint64_t refused_bytes;
};

/* As jfrc_schema_parse(), but a descriptor without types is of no use. */
enum jfrc_status jfrc_builder_parse_schema(struct jfrc_cursor descriptor, struct jfrc_schema **out);

/* Adds the events and checkpoints. Returns how many bytes at the end were no whole record. */
size_t jfrc_builder_add(struct jfrc_builder *builder, struct jfrc_cursor records);

/* `pools` is a pool count and the pools. */
void jfrc_builder_add_pools(struct jfrc_builder *builder, struct jfrc_cursor pools);

/* Adds the metadata, writes the chunk, and frees the records. */
void jfrc_builder_finish(struct jfrc_builder *builder, struct jfrc_cursor descriptor,
                         struct jfrc_output *output);

/* Could times be told by it? */
static inline bool jfrc_is_clock_rate(uint64_t ticks_per_second)
{
    return ticks_per_second > 0 && ticks_per_second < UINT64_C(1) << 48;
}

#endif
