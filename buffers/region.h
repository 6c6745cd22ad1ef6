/*
 * The region: one mapping that holds everything a recording needs and has not yet written out.
 *
 * After its header it is a gapless run of blocks, each starting with its size and type, so an image
 * of it can be read without the process (jfrc_region_walk). Blocks never move, split or merge; a
 * freed one waits for the next request of its size class.
 *
 * All calls are thread-safe. None is signal-safe.
 */
#ifndef JFRC_BUFFERS_REGION_H
#define JFRC_BUFFERS_REGION_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    JFRC_REGION_VERSION = 1,
    JFRC_LINE_BYTES = 64, /* blocks are whole cache lines, so two owners never share one */
};
#define JFRC_BLOCK_MAX_BYTES ((size_t)1 << 30)

enum jfrc_block_type {
    JFRC_BLOCK_UNUSED = 0, /* free, or not yet filled in */
    JFRC_BLOCK_EVENTS = 1,
    JFRC_BLOCK_CONSTANT = 2,
    JFRC_BLOCK_METADATA = 3,
};

struct jfrc_region_header {
    char magic[8];
    uint32_t version;
    uint32_t unused;
    uint64_t base_address; /* turns the addresses that Java publishes into offsets */
    _Atomic uint64_t top;  /* offset of the end of the last block */
};
_Static_assert(offsetof(struct jfrc_region_header, version) == 8, "recovery reads the version here");
_Static_assert(sizeof(struct jfrc_region_header) <= JFRC_LINE_BYTES, "blocks start at the second line");

struct jfrc_region;

/* Reserves address space only; memory is taken as blocks are. NULL on failure. */
struct jfrc_region *jfrc_region_create(size_t limit_bytes);
void jfrc_region_destroy(struct jfrc_region *region);

/* The start of the mapping. */
const struct jfrc_region_header *jfrc_region_image(const struct jfrc_region *region);

/* Returns the zeroed, 8-byte aligned payload of an UNUSED block, or NULL when the region is full. */
void *jfrc_region_acquire(struct jfrc_region *region, size_t payload_bytes);
void jfrc_region_release(struct jfrc_region *region, void *payload);

/* Gives a block its type, once the payload makes sense without the process. */
void jfrc_block_publish(void *payload, enum jfrc_block_type type);

/* What the block takes from the region, its header included. */
size_t jfrc_block_bytes(const void *payload);

typedef void jfrc_block_visitor(void *context, enum jfrc_block_type type, const void *payload,
                                size_t payload_bytes);

/* Visits the typed blocks of an image that no longer changes. False if the image is damaged. */
bool jfrc_region_walk(const void *image, size_t image_bytes, jfrc_block_visitor *visit, void *context);

#endif
