/* Parsed metadata that chunks share: those of one process nearly all have the same. Thread-safe. */
#ifndef JFRC_READER_SCHEMAS_H
#define JFRC_READER_SCHEMAS_H

#include <stdatomic.h>

#include "jfr/format/schema.h"

/* Immutable but for its count of holders. */
struct jfrc_shared_schema {
    struct jfrc_schema *schema;
    atomic_size_t holders;
    size_t size;
    uint8_t descriptor[];
};

/* Each reader and chunk holds its cache, and jfrc_metadata_cache_destroy() lets go. */
struct jfrc_metadata_cache *jfrc_metadata_cache_acquire(struct jfrc_metadata_cache *cache);

/* As jfrc_schema_parse(). */
enum jfrc_status jfrc_shared_schema_acquire(struct jfrc_metadata_cache *cache, const uint8_t *descriptor,
                                            size_t size, struct jfrc_shared_schema **out);
void jfrc_shared_schema_release(struct jfrc_shared_schema *shared);

#endif
