/*
 * Gives the types of several processes one numbering. The JDK's reader remembers what an id meant in any
 * earlier chunk, so a type keeps its own id only if that has meant nothing else.
 */
#ifndef JFRC_BLACKBOX_TYPE_IDS_H
#define JFRC_BLACKBOX_TYPE_IDS_H

#include "jfr/format/bytes.h"
#include "jfr/format/cursor.h"
#include "jfr/format/schema.h"

/* Starts zeroed. */
struct jfrc_type_ids {
    struct jfrc_known_type *by_id, *by_shape;
    uint64_t highest_id;
    uint64_t round;
};

void jfrc_type_ids_free(struct jfrc_type_ids *known);

/*
 * The ids for the schema's types, by their index, for the caller to free. If it `keeps` them, they are only
 * noted. NULL when out of memory.
 */
uint64_t *jfrc_type_ids_assign(struct jfrc_type_ids *known, const struct jfrc_schema *schema, bool keeps);

/* The descriptor that `schema` was parsed from, with those ids. A failure marks `out` as failed. */
void jfrc_type_ids_put_descriptor(struct jfrc_bytes *out, struct jfrc_cursor descriptor,
                                  const struct jfrc_schema *schema, const uint64_t *ids);

#endif
