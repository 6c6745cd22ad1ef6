/*
 * The newest metadata descriptor, journalled in the region, and the schema read from it.
 *
 * Any thread may offer a descriptor without waiting for the disk. The consumer adopts it when it next
 * needs one; every other field is the consumer's.
 */
#ifndef JFRC_RECORDER_METADATA_H
#define JFRC_RECORDER_METADATA_H

#include "buffers/region.h"
#include "jfr/format/schema.h"

/* The payload of a JFRC_BLOCK_METADATA. */
struct jfrc_metadata_record {
    uint64_t serial;        /* the highest is the newest */
    uint64_t pools_strings; /* 0 if its events have all their text inline */
    uint64_t descriptor_bytes;
    uint8_t descriptor[];
};
JFRC_PIN(jfrc_metadata_record, descriptor_bytes, 16);
JFRC_PIN(jfrc_metadata_record, descriptor, 24);

/* Starts zeroed but for `region`. */
struct jfrc_metadata {
    struct jfrc_region *region;
    _Atomic uint64_t last_serial;
    struct jfrc_metadata_record *_Atomic offered;

    struct jfrc_metadata_record *record; /* NULL before the first adoption */
    struct jfrc_schema *schema;          /* of the last descriptor that could be read, or NULL */
};

/* Copies `descriptor`. False when out of memory. */
bool jfrc_metadata_offer(struct jfrc_metadata *metadata, const uint8_t *descriptor, size_t size,
                         bool pools_strings);

/* True if there was a new descriptor; pointers into the old schema are dead then. */
bool jfrc_metadata_adopt(struct jfrc_metadata *metadata);

/* The adopted descriptor or, before there is one, a descriptor of no types. Borrowed. */
const uint8_t *jfrc_metadata_descriptor(const struct jfrc_metadata *metadata, size_t *size);

/* NULL if the schema has no such type, or if there is no schema. */
const struct jfrc_type *jfrc_metadata_type(const struct jfrc_metadata *metadata, const char *name);

void jfrc_metadata_free(struct jfrc_metadata *metadata);

#endif
