/* Writes the records of a chunk that is made from another. A failure marks `out` as failed. */
#ifndef JFRC_READER_RECORDS_H
#define JFRC_READER_RECORDS_H

#include "jfr/format/bytes.h"

/* `body` is the type id and the fields. */
void jfrc_record_put(struct jfrc_bytes *out, const struct jfrc_bytes *body);

/* The record's id follows from the descriptor and `seed`. */
void jfrc_metadata_put(struct jfrc_bytes *out, uint64_t ticks, const void *descriptor, size_t size,
                       uint64_t seed);

/* `out` starts with the chunk's header, and `previous` is 0 for the first checkpoint. Returns its offset. */
uint64_t jfrc_checkpoint_put(struct jfrc_bytes *out, uint64_t previous, uint64_t ticks, size_t pool_count,
                             const struct jfrc_bytes *pools);

#endif
