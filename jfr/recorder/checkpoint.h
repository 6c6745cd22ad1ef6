/* The constant pools of the next checkpoint, encoded as the current schema wants them. */
#ifndef JFRC_RECORDER_CHECKPOINT_H
#define JFRC_RECORDER_CHECKPOINT_H

#include "jfr/constants/store.h"
#include "jfr/format/schema.h"

enum {
    JFRC_CHECKPOINT_BYTES = 128 << 10, /* pending constants are written out at this size */
};

/* A schema's type, and where each of its fields is found in a stored value. */
struct jfrc_mapping {
    const struct jfrc_type *type; /* NULL if the schema lacks it */
    const struct jfrc_layout *layout;
    int8_t part_of_field[2 * JFRC_MAX_PARTS]; /* -1: the field is left empty */
};

/* Starts zeroed. */
struct jfrc_checkpoint {
    const struct jfrc_schema *schema;
    struct jfrc_mapping mappings[JFRC_POOL_ID_COUNT];
    struct jfrc_mapping frame_mapping;
    bool is_verbatim[JFRC_POOL_ID_COUNT]; /* the schema wants its values as they are stored */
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

/* Adds one stored value, which must be whole and of a known pool. */
void jfrc_checkpoint_add_value(struct jfrc_checkpoint *checkpoint, jfrc_ref ref, struct jfrc_cursor value);

/* The address of a method that has no name yet. False for any other value. */
bool jfrc_value_is_nameless(jfrc_ref ref, struct jfrc_cursor value, uint64_t *address, uint64_t *generation);

void jfrc_checkpoint_add_frame_types(struct jfrc_checkpoint *checkpoint);

size_t jfrc_checkpoint_bytes(const struct jfrc_checkpoint *checkpoint);

/* Appends the pool count and the pools to `out`, which fails if any entry could not be kept. */
void jfrc_checkpoint_encode(const struct jfrc_checkpoint *checkpoint, struct jfrc_bytes *out);

/* Drops the entries and their memory. */
void jfrc_checkpoint_clear(struct jfrc_checkpoint *checkpoint);

/* Appends a jdk.DataLoss, whose `type` the schema gives. */
void jfrc_put_data_loss(struct jfrc_bytes *out, const struct jfrc_type *type, uint64_t ticks, uint64_t amount,
                        uint64_t total);

#endif
