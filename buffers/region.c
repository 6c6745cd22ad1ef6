#include "buffers/region.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "buffers/os.h"

enum {
    GROWTH_BYTES = 1 << 20,
    /* From here on, classes are powers of two and a free block gives its pages back. */
    LARGE_BYTES = 256 << 10,
    CLASS_COUNT = 192,
};

static const char magic[8] = "JFRCORE";

struct block {
    uint32_t lines;
    _Atomic uint32_t type;
    uint64_t payload[]; /* a free block keeps the offset of the next one here */
};

struct jfrc_region {
    struct jfrc_region_header *header;
    size_t limit_bytes;

    pthread_mutex_t lock; /* guards the rest, and writes to header->top */
    size_t usable_bytes;
    uint64_t free_offsets[CLASS_COUNT];
};

static struct block *block_at(const struct jfrc_region *region, uint64_t offset)
{
    return (struct block *)((char *)region->header + offset);
}

static struct block *block_of(const void *payload)
{
    return (struct block *)((uintptr_t)payload - sizeof(struct block));
}

/*
 * Rounds `lines` up to its class and returns the class. There are eight for each doubling, and each has
 * one line more than a round size, so that a buffer of a round size fits with its headers.
 */
static size_t classify(size_t *lines)
{
    size_t body = *lines - 1;
    if (body <= 8)
        return body;
    int shift = 64 - __builtin_clzl(body - 1) - 4;
    size_t steps = body > LARGE_BYTES / JFRC_LINE_BYTES ? 16 : ((body - 1) >> shift) + 1;
    *lines = (steps << shift) + 1;
    return (size_t)shift * 8 + steps;
}

static bool make_usable(struct jfrc_region *region, size_t end)
{
    if (end <= region->usable_bytes)
        return true;
    end = (end + GROWTH_BYTES - 1) / GROWTH_BYTES * GROWTH_BYTES;
    if (end > region->limit_bytes || mprotect(block_at(region, region->usable_bytes),
                                              end - region->usable_bytes, PROT_READ | PROT_WRITE) != 0)
        return false;
    region->usable_bytes = end;
    return true;
}

struct jfrc_region *jfrc_region_create(size_t limit_bytes)
{
    struct jfrc_region *region = calloc(1, sizeof *region);
    if (!region)
        return NULL;
    region->header = mmap(NULL, limit_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (region->header == MAP_FAILED) {
        free(region);
        return NULL;
    }
    region->limit_bytes = limit_bytes;
    jfrc_init_brief_lock(&region->lock);
    if (!make_usable(region, JFRC_LINE_BYTES)) {
        jfrc_region_destroy(region);
        return NULL;
    }
    memcpy(region->header->magic, magic, sizeof magic);
    region->header->version = JFRC_REGION_VERSION;
    region->header->base_address = (uintptr_t)region->header;
    atomic_init(&region->header->top, JFRC_LINE_BYTES);
    return region;
}

void jfrc_region_destroy(struct jfrc_region *region)
{
    if (!region)
        return;
    munmap(region->header, region->limit_bytes);
    pthread_mutex_destroy(&region->lock);
    free(region);
}

const struct jfrc_region_header *jfrc_region_image(const struct jfrc_region *region)
{
    return region->header;
}

static struct block *append_block(struct jfrc_region *region, size_t lines)
{
    uint64_t top = atomic_load_explicit(&region->header->top, memory_order_relaxed); /* under the lock */
    if (!make_usable(region, top + lines * JFRC_LINE_BYTES))
        return NULL;
    struct block *block = block_at(region, top);
    block->lines = (uint32_t)lines;
    /* Release: an image taken at any moment has a size in every block below the top. */
    atomic_store_explicit(&region->header->top, top + lines * JFRC_LINE_BYTES, memory_order_release);
    return block;
}

void *jfrc_region_acquire(struct jfrc_region *region, size_t payload_bytes)
{
    if (payload_bytes > JFRC_BLOCK_MAX_BYTES - sizeof(struct block))
        return NULL;
    size_t lines = (sizeof(struct block) + payload_bytes + JFRC_LINE_BYTES - 1) / JFRC_LINE_BYTES;
    uint64_t *first_free = &region->free_offsets[classify(&lines)];

    jfrc_lock(&region->lock);
    struct block *block;
    if (*first_free) {
        block = block_at(region, *first_free);
        *first_free = block->payload[0];
        block->payload[0] = 0;
    } else {
        block = append_block(region, lines);
    }
    jfrc_unlock(&region->lock);
    return block ? block->payload : NULL;
}

static void zero(char *start, size_t bytes)
{
    if (bytes > LARGE_BYTES) {
        size_t page = (size_t)getpagesize();
        size_t head = -(uintptr_t)start % page;
        size_t whole_pages = (bytes - head) / page * page;
        if (madvise(start + head, whole_pages, MADV_DONTNEED) == 0) {
            memset(start + head + whole_pages, 0, bytes - head - whole_pages);
            bytes = head;
        }
    }
    memset(start, 0, bytes);
}

void jfrc_region_release(struct jfrc_region *region, void *payload)
{
    if (!payload)
        return;
    struct block *block = block_of(payload);
    /* Acquire and release: no image may show a typed block that is partly zeroed. */
    atomic_exchange_explicit(&block->type, JFRC_BLOCK_UNUSED, memory_order_acq_rel);
    zero(payload, jfrc_block_bytes(payload) - sizeof *block);
    size_t lines = block->lines;
    uint64_t *first_free = &region->free_offsets[classify(&lines)];

    jfrc_lock(&region->lock);
    block->payload[0] = *first_free;
    *first_free = (uint64_t)((char *)block - (char *)region->header);
    jfrc_unlock(&region->lock);
}

void jfrc_block_publish(void *payload, enum jfrc_block_type type)
{
    /* Release: an image that shows the type shows the payload. */
    atomic_store_explicit(&block_of(payload)->type, type, memory_order_release);
}

size_t jfrc_block_bytes(const void *payload)
{
    return (size_t)block_of(payload)->lines * JFRC_LINE_BYTES;
}

bool jfrc_region_walk(const void *image, size_t image_bytes, jfrc_block_visitor *visit, void *context)
{
    const struct jfrc_region_header *header = image;
    if (image_bytes < JFRC_LINE_BYTES || memcmp(header->magic, magic, sizeof magic) != 0 ||
        header->version != JFRC_REGION_VERSION)
        return false;
    uint64_t top = header->top;
    if (top > image_bytes || top % JFRC_LINE_BYTES != 0)
        return false;
    for (uint64_t offset = JFRC_LINE_BYTES; offset < top;) {
        const struct block *block = (const struct block *)((const char *)image + offset);
        size_t bytes = jfrc_block_bytes(block->payload);
        if (bytes == 0 || bytes > top - offset)
            return false;
        if (block->type != JFRC_BLOCK_UNUSED)
            visit(context, (enum jfrc_block_type)block->type, block->payload, bytes - sizeof *block);
        offset += bytes;
    }
    return true;
}
