/* The fixed header at the start of every chunk, and the two record types that are not events. */
#ifndef JFRC_FORMAT_HEADER_H
#define JFRC_FORMAT_HEADER_H

#include <stdbool.h>
#include <stdint.h>

enum {
    JFRC_FORMAT_MAJOR = 2,
    JFRC_HEADER_BYTES = 68,
    JFRC_HEADER_STATE_OFFSET = 64,

    JFRC_CHUNK_COMPLETE = 0,   /* states 1-254 count the updates of an open chunk */
    JFRC_CHUNK_UPDATING = 255, /* the other fields may be torn */

    JFRC_CHUNK_FLAG_VARINTS = 1,
    JFRC_CHUNK_FLAG_FINAL = 2,

    JFRC_TYPE_METADATA = 0,
    JFRC_TYPE_CHECKPOINT = 1,

    JFRC_CHECKPOINT_FLUSH = 1,  /* ends a batch for stream readers */
    JFRC_CHECKPOINT_HEADER = 2, /* holds a copy of the chunk header */
};

struct jfrc_header {
    uint16_t major;
    uint16_t minor;
    uint64_t size_bytes;        /* the published part of the chunk, header included */
    uint64_t checkpoint_offset; /* of the newest checkpoint, from the chunk's start; 0 if none */
    uint64_t metadata_offset;   /* likewise */
    uint64_t start_ns;          /* since 1970 */
    uint64_t duration_ns;
    uint64_t start_ticks;
    uint64_t ticks_per_second;
    uint8_t state;
    uint16_t flags;
};

/* Signal-safe. */
void jfrc_header_encode(const struct jfrc_header *header, uint8_t out[JFRC_HEADER_BYTES]);

/* False if the magic number is wrong. The fields are not checked. */
bool jfrc_header_decode(const uint8_t in[JFRC_HEADER_BYTES], struct jfrc_header *header);

#endif
