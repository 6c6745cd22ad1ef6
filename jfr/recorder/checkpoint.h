/* The constant pools of the next checkpoint, encoded as the current schema wants them. */
#ifndef JFRC_RECORDER_CHECKPOINT_H
#define JFRC_RECORDER_CHECKPOINT_H

#include "jfr/constants/store.h"
#include "jfr/format/schema.h"

/* A schema's type, and where each of its fields is found in a stored value. */
struct jfrc_mapping {
    const struct jfrc_type *type; /* NULL if the schema lacks it */
    const struct jfrc_layout *layout;
    int8_t part_of_field[2 * JFRC_MAX_PARTS]; /* -1: the field is left empty */
};

/* Starts zeroed. */
struct jfrc_checkpoint {
    struct jfrc_mapping mappings[JFRC_POOL_ID_COUNT];
    struct jfrc_mapping frame_mapping;
    const struct jfrc_type *frame_type_type;

    struct jfrc_pending_pool {
        uint64_t type_id;
        uint64_t count;
        struct jfrc_bytes entries;
    } pools[JFRC_POOL_ID_COUNT + 1]; /* the last is for frame types */

    struct jfrc_bytes nameless; /* native frames met during one export */
};

/* Borrows `schema`, which may be NULL, until the next call. */
void jfrc_checkpoint_set_schema(struct jfrc_checkpoint *checkpoint, const struct jfrc_schema *schema);

/*
 * Adds `ref` and all that it refers to, except what was already added under this `stamp`. Native frames
 * get their names here. False if there is no such constant.
 */
bool jfrc_checkpoint_add(struct jfrc_checkpoint *checkpoint, struct jfrc_constants *constants, jfrc_ref ref,
                         uint64_t stamp);

void jfrc_checkpoint_add_frame_types(struct jfrc_checkpoint *checkpoint);

size_t jfrc_checkpoint_bytes(const struct jfrc_checkpoint *checkpoint);

/* Appends the pool count and the pools to `out`, which fails if any entry could not be kept. */
void jfrc_checkpoint_encode(const struct jfrc_checkpoint *checkpoint, struct jfrc_bytes *out);

/* Drops the entries and their memory. */
void jfrc_checkpoint_clear(struct jfrc_checkpoint *checkpoint);

/* Appends the value of a field of which nothing is known: null, empty or zero. */
void jfrc_put_empty_field(struct jfrc_bytes *out, const struct jfrc_field *field);

#endif
