/*
 * The region: one mapping that holds everything a recording needs and has not yet written out.
 *
 * After its header it is a gapless run of blocks, each starting with its size and type, so an image
 * of it can be read without the process (jfrc_region_walk). Blocks never move. A freed one waits for
 * the next request of its size class, or is split or merged once too many are waiting.
 *
 * Moved to a file, it is the black box. Its layout is then a released format (docs/blackbox-format.md).
 *
 * All calls are thread-safe. None is signal-safe unless it says so.
 */
#ifndef JFRC_BUFFERS_REGION_H
#define JFRC_BUFFERS_REGION_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "os/private_file.h"

enum {
    JFRC_REGION_VERSION = 2,
    JFRC_LINE_BYTES = 64, /* blocks are whole cache lines, so two owners never share one */
};
#define JFRC_REGION_MAGIC "JFRCORE"
#define JFRC_BLOCK_MAX_BYTES ((size_t)1 << 30)

static inline bool jfrc_region_can_read(uint32_t version)
{
    return version >= 1 && version <= JFRC_REGION_VERSION;
}

enum jfrc_block_type {
    JFRC_BLOCK_UNUSED = 0, /* free, or not yet filled in */
    JFRC_BLOCK_EVENTS = 1,
    JFRC_BLOCK_CONSTANT = 2,
    JFRC_BLOCK_METADATA = 3,
    JFRC_BLOCK_PROGRESS = 4,
    JFRC_BLOCK_REPOSITORY = 5,
    JFRC_BLOCK_LIFE = 6,
};

struct jfrc_region_header {
    char magic[8];
    uint32_t version;
    uint32_t pid;
    uint64_t base_address;       /* turns the addresses that Java publishes into offsets */
    _Atomic uint64_t top;        /* offset of the end of the last block */
    _Atomic uint64_t lost_bytes; /* of events that were dropped, until the pool's consumer takes the count */
    uint64_t life_offset;        /* of the payload of the JFRC_BLOCK_LIFE, or 0 */
};

#define JFRC_PIN(type, field, offset) \
    _Static_assert(offsetof(struct type, field) == (offset), "stored black boxes have it there")
JFRC_PIN(jfrc_region_header, version, 8);
JFRC_PIN(jfrc_region_header, pid, 12);
JFRC_PIN(jfrc_region_header, base_address, 16);
JFRC_PIN(jfrc_region_header, top, 24);
JFRC_PIN(jfrc_region_header, lost_bytes, 32);
JFRC_PIN(jfrc_region_header, life_offset, 40);

struct jfrc_region;

/* Reserves address space only; memory is taken as blocks are. NULL on failure. */
struct jfrc_region *jfrc_region_create(size_t limit_bytes);
void jfrc_region_destroy(struct jfrc_region *region);

/* Gives back the address space beyond that, as far as it is not in use. */
void jfrc_region_shorten(struct jfrc_region *region, size_t limit_bytes);

/* The same for all that is not in use, in a forked child, which must not use the region again. */
void jfrc_region_abandon(struct jfrc_region *region);

/* The start of the mapping. Signal-safe. */
struct jfrc_region_header *jfrc_region_image(const struct jfrc_region *region);

/*
 * Makes the empty `file`, which is borrowed for good, the region's memory. Disk space is reserved before
 * it is mapped: `reserved_bytes` now, and more as needed. Nobody may be writing to a typed block.
 *
 * Returns 0 or an errno, which is EAGAIN while a block is being filled in or released.
 */
int jfrc_region_move_to_file(struct jfrc_region *region, const struct jfrc_file *file, size_t reserved_bytes);

/* As jfrc_file_use() on that file. False too if there is none, or it cannot be had at once. Signal-safe. */
bool jfrc_region_use_file(struct jfrc_region *region, bool (*job)(int fd, void *context), void *context);

/* Why the file last failed to grow, or 0. */
int jfrc_region_file_error(const struct jfrc_region *region);

/* While it is frozen, a block that is released stays as it is, and is never used again. Signal-safe. */
void jfrc_region_freeze(struct jfrc_region *region, bool is_frozen);

/* Returns the zeroed, 8-byte aligned payload of an UNUSED block, or NULL when the region is full. */
void *jfrc_region_acquire(struct jfrc_region *region, size_t payload_bytes);
void jfrc_region_release(struct jfrc_region *region, void *payload);

/* Roughly how much lies free in the blocks that a request of this size would be given. */
size_t jfrc_region_spare_bytes(const struct jfrc_region *region, size_t payload_bytes);

/* Gives a block its type, once the payload makes sense without the process. */
void jfrc_block_publish(void *payload, enum jfrc_block_type type);

/* In an image that may be changing, ask again after reading the payload. Signal-safe. */
enum jfrc_block_type jfrc_block_type_of(const void *payload);

/* What the block takes from the region, its header included. */
size_t jfrc_block_bytes(const void *payload);

typedef void jfrc_block_visitor(void *context, enum jfrc_block_type type, const void *payload,
                                size_t payload_bytes);

/* Visits the typed blocks of an image. False if it is cut or damaged, after those before. Signal-safe. */
bool jfrc_region_walk(const void *image, size_t image_bytes, jfrc_block_visitor *visit, void *context);

#endif
