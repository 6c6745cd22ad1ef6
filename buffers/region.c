#include "buffers/region.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "os/fence.h"
#include "os/lock.h"
#include "os/time.h"

enum {
    GROWTH_BYTES = 1 << 20,
    /* From here on, classes are powers of two and a free block gives its pages back. */
    LARGE_BYTES = 256 << 10,
    CLASS_COUNT = 192,
    /* With more than this lying free, free blocks are split and merged before the region grows. */
    SLACK_BYTES = 2 << 20,
};

static const char magic[8] = JFRC_REGION_MAGIC;

struct block {
    uint32_t lines;
    _Atomic uint32_t type;
    uint64_t payload[]; /* a free block keeps the offset of the next one here */
};
JFRC_PIN(block, type, 4);
JFRC_PIN(block, payload, 8);

struct jfrc_region {
    struct jfrc_region_header *header;
    _Atomic size_t limit_bytes; /* written under the lock */
    _Atomic bool is_frozen;
    _Atomic bool is_moving;
    const struct jfrc_file *_Atomic file; /* NULL for anonymous memory; used under the lock */
    _Atomic int file_error;

    pthread_mutex_t lock; /* guards the rest, and writes to header->top */
    size_t usable_bytes;
    /* At most so much is missing in a child, and the application may have mapped its own there. */
    _Atomic size_t shared_bytes;
    size_t free_bytes;
    size_t unmerged_bytes; /* released since the last merge */
    struct free_list {     /* of blocks that are large enough for the class, and not for the next */
        uint64_t first_offset;
        _Atomic size_t count; /* may be read without the lock */
    } free_lists[CLASS_COUNT];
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

static size_t round_to_growth(size_t bytes)
{
    return (bytes + GROWTH_BYTES - 1) / GROWTH_BYTES * GROWTH_BYTES;
}

/* A part of the file that is to become the region's memory. */
struct extension {
    struct jfrc_region *region;
    size_t start, end;
};

/* These fail with errno set. A store to a page that has no disk space would raise SIGBUS. */
static bool reserve(int fd, size_t start, size_t end)
{
    int error = 0;
    /* In pieces, since a signal makes tmpfs undo the whole call, and a profiler's come often. */
    for (size_t at = start; at < end && (!error || error == EINTR); at += error ? 0 : GROWTH_BYTES)
        error = posix_fallocate(fd, (off_t)at, (off_t)(end - at < GROWTH_BYTES ? end - at : GROWTH_BYTES));
    errno = error;
    return !error;
}

/* Each type is read atomically, since a thread that is releasing the block may clear it meanwhile. */
static void copy_blocks(const struct jfrc_region *region, char *copy)
{
    for (uint64_t offset = JFRC_LINE_BYTES; offset < region->header->top;) {
        const struct block *from = block_at(region, offset);
        struct block *to = (struct block *)(copy + offset);
        size_t bytes = jfrc_block_bytes(from->payload);
        to->lines = from->lines;
        to->type = from->type;
        memcpy(to->payload, from->payload, bytes - sizeof *from);
        offset += bytes;
    }
}

static bool copy_out(const struct jfrc_region *region, int fd)
{
    size_t top = region->header->top;
    void *copy = mmap(NULL, top, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (copy == MAP_FAILED)
        return false;
    /* The magic number comes last, so that a process that is killed here leaves no damaged box. */
    memcpy((char *)copy + sizeof magic, (char *)region->header + sizeof magic,
           JFRC_LINE_BYTES - sizeof magic);
    copy_blocks(region, copy);
    atomic_signal_fence(memory_order_release);
    memcpy(copy, magic, sizeof magic);
    munmap(copy, top);
    return true;
}

/* The first copy also finds out whether the file can be mapped, while a failure still costs nothing. */
static bool extend(int fd, void *context)
{
    const struct extension *part = context;
    void *at = block_at(part->region, part->start);
    size_t bytes = part->end - part->start;
    if (!reserve(fd, part->start, part->end) || (part->start == 0 && !copy_out(part->region, fd)) ||
        mmap(at, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, (off_t)part->start) == MAP_FAILED)
        return false;
    madvise(at, bytes, MADV_DONTFORK); /* a child would share it, and keep the file's lock */
    return true;
}

/* Returns 0 or an errno. */
static int map(struct jfrc_region *region, const struct jfrc_file *file, size_t start, size_t end)
{
    if (end > region->shared_bytes)
        region->shared_bytes = end;
    return jfrc_file_use(file, extend, &(struct extension){region, start, end}) ? 0 : errno;
}

static bool make_usable(struct jfrc_region *region, size_t end)
{
    if (end <= region->usable_bytes)
        return true;
    end = round_to_growth(end);
    if (end > region->limit_bytes)
        return false;
    if (region->file)
        region->file_error = map(region, region->file, region->usable_bytes, end);
    if (region->file ? region->file_error
                     : mprotect(block_at(region, region->usable_bytes), end - region->usable_bytes,
                                PROT_READ | PROT_WRITE))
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
    region->header->pid = (uint32_t)getpid();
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

static void cut(struct jfrc_region *region, size_t limit_bytes)
{
    size_t old_bytes = region->limit_bytes;
    limit_bytes = limit_bytes > region->usable_bytes ? round_to_growth(limit_bytes) : region->usable_bytes;
    if (limit_bytes >= old_bytes)
        return;
    region->limit_bytes = limit_bytes; /* first, or a child forked now would unmap what is no longer ours */
    munmap(block_at(region, limit_bytes), old_bytes - limit_bytes);
}

void jfrc_region_shorten(struct jfrc_region *region, size_t limit_bytes)
{
    if (limit_bytes >= region->limit_bytes)
        return;
    jfrc_lock(&region->lock);
    cut(region, limit_bytes);
    jfrc_unlock(&region->lock);
}

void jfrc_region_abandon(struct jfrc_region *region)
{
    cut(region, region->shared_bytes);
}

struct jfrc_region_header *jfrc_region_image(const struct jfrc_region *region)
{
    return region->header;
}

/* Is every block either typed or free? Then nobody is writing to one without a lock. */
static bool is_at_rest(const struct jfrc_region *region)
{
    size_t unused_count = 0;
    for (uint64_t offset = JFRC_LINE_BYTES; offset < region->header->top;) {
        const struct block *block = block_at(region, offset);
        unused_count += block->type == JFRC_BLOCK_UNUSED;
        offset += jfrc_block_bytes(block->payload);
    }
    for (size_t i = 0; i < CLASS_COUNT; i++)
        unused_count -= region->free_lists[i].count;
    return unused_count == 0;
}

int jfrc_region_move_to_file(struct jfrc_region *region, const struct jfrc_file *file, size_t reserved_bytes)
{
    size_t bytes = round_to_growth(reserved_bytes);
    jfrc_lock(&region->lock);
    if (bytes > region->limit_bytes)
        bytes = region->limit_bytes / GROWTH_BYTES * GROWTH_BYTES;
    region->is_moving = true;
    bytes = bytes > region->usable_bytes ? bytes : region->usable_bytes;
    int error = is_at_rest(region) ? map(region, file, 0, bytes) : EAGAIN;
    if (!error) {
        region->usable_bytes = bytes;
        region->file = file;
    }
    region->is_moving = false;
    jfrc_unlock(&region->lock);
    return error;
}

bool jfrc_region_use_file(struct jfrc_region *region, bool (*job)(int fd, void *context), void *context)
{
    if (jfrc_holds_a_lock() || !jfrc_lock_until(&region->lock, jfrc_monotonic_ns() + JFRC_NS_PER_SECOND))
        return false;
    bool result = region->file && jfrc_file_use(region->file, job, context);
    jfrc_unlock(&region->lock);
    return result;
}

int jfrc_region_file_error(const struct jfrc_region *region)
{
    return region->file_error;
}

void jfrc_region_freeze(struct jfrc_region *region, bool is_frozen)
{
    region->is_frozen = is_frozen;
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

static size_t lines_for(size_t payload_bytes)
{
    return (sizeof(struct block) + payload_bytes + JFRC_LINE_BYTES - 1) / JFRC_LINE_BYTES;
}

size_t jfrc_region_spare_bytes(const struct jfrc_region *region, size_t payload_bytes)
{
    size_t lines = lines_for(payload_bytes), count = region->free_lists[classify(&lines)].count;
    return count * lines * JFRC_LINE_BYTES;
}

/* This and what follows need the lock. */
static void put_free(struct jfrc_region *region, struct block *block)
{
    size_t lines = block->lines, size_class = classify(&lines);
    if (lines > block->lines) /* above LARGE_BYTES, only each eighth class is in use */
        size_class -= lines - 1 > LARGE_BYTES / JFRC_LINE_BYTES ? 8 : 1;
    struct free_list *list = &region->free_lists[size_class];
    block->payload[0] = list->first_offset;
    list->first_offset = (uint64_t)((char *)block - (char *)region->header);
    list->count++;
    region->free_bytes += jfrc_block_bytes(block->payload);
}

static struct block *pop_free(struct jfrc_region *region, struct free_list *list)
{
    struct block *block = block_at(region, list->first_offset);
    list->first_offset = block->payload[0];
    block->payload[0] = 0;
    list->count--;
    region->free_bytes -= jfrc_block_bytes(block->payload);
    return block;
}

/* From the first list that has one, up to `end`. What is left over becomes a block of its own. */
static struct block *take_free(struct jfrc_region *region, size_t size_class, size_t end, size_t lines)
{
    while (size_class < end && !region->free_lists[size_class].first_offset)
        size_class++;
    struct block *block = size_class < end ? pop_free(region, &region->free_lists[size_class]) : NULL;
    if (block && block->lines > lines) {
        struct block *rest = (struct block *)((char *)block + lines * JFRC_LINE_BYTES);
        rest->lines = block->lines - (uint32_t)lines;
        jfrc_fence_stores(); /* an image has a size wherever a block ends */
        block->lines = (uint32_t)lines;
        put_free(region, rest);
    }
    return block;
}

/* Sorts the first `count` of a list by offset, and moves `*rest` past them. It must not use the heap. */
static uint64_t sort_free(const struct jfrc_region *region, uint64_t *rest, size_t count)
{
    uint64_t first = *rest, *end = &first;
    if (count == 1) {
        *rest = block_at(region, first)->payload[0];
        block_at(region, first)->payload[0] = 0;
        return first;
    }
    uint64_t a = sort_free(region, rest, count / 2), b = sort_free(region, rest, count - count / 2);
    while (a && b) {
        uint64_t *lower = a < b ? &a : &b;
        *end = *lower;
        end = &block_at(region, *lower)->payload[0];
        *lower = *end;
    }
    *end = a | b;
    return first;
}

static void merge_free(struct jfrc_region *region)
{
    uint64_t all = 0;
    size_t count = 0;
    for (struct free_list *list = region->free_lists; list < region->free_lists + CLASS_COUNT; list++) {
        for (uint64_t offset; (offset = list->first_offset); all = offset, count++)
            pop_free(region, list)->payload[0] = all;
    }
    for (uint64_t offset = count ? sort_free(region, &all, count) : 0, next; offset; offset = next) {
        struct block *block = block_at(region, offset);
        next = block->payload[0];
        while (next == offset + jfrc_block_bytes(block->payload) &&
               next - offset + jfrc_block_bytes(block_at(region, next)->payload) <= JFRC_BLOCK_MAX_BYTES) {
            struct block *neighbour = block_at(region, next);
            next = neighbour->payload[0];
            block->lines += neighbour->lines;
            jfrc_fence_stores(); /* only now does no image need its size */
            neighbour->lines = 0;
            neighbour->payload[0] = 0;
        }
        put_free(region, block);
    }
    region->unmerged_bytes = 0;
}

/* A merge takes time for each free block, so half of what is free must have come since the last. */
static struct block *take_any_free(struct jfrc_region *region, size_t size_class, size_t lines)
{
    struct block *block = take_free(region, size_class, CLASS_COUNT, lines);
    if (block || region->is_frozen || region->unmerged_bytes <= region->free_bytes / 2)
        return block;
    merge_free(region);
    return take_free(region, size_class, CLASS_COUNT, lines);
}

void *jfrc_region_acquire(struct jfrc_region *region, size_t payload_bytes)
{
    if (payload_bytes > JFRC_BLOCK_MAX_BYTES - sizeof(struct block))
        return NULL;
    size_t lines = lines_for(payload_bytes), size_class = classify(&lines);

    jfrc_lock(&region->lock);
    struct block *block = take_free(region, size_class, size_class + 1, lines);
    bool has_slack = region->free_bytes > SLACK_BYTES;
    if (!block && has_slack)
        block = take_any_free(region, size_class, lines);
    if (!block)
        block = append_block(region, lines);
    if (!block && !has_slack)
        block = take_any_free(region, size_class, lines);
    jfrc_unlock(&region->lock);
    return block ? block->payload : NULL;
}

static void zero(const struct jfrc_region *region, char *start, size_t bytes)
{
    if (bytes > LARGE_BYTES && !region->file) {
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
    if (!payload || region->is_frozen)
        return;
    struct block *block = block_of(payload);
    /*
     * Sequentially consistent: no image may show a typed block that is partly zeroed, and a move either sees
     * this block on its way or is waited for. Then the store may have gone to the old pages.
     */
    atomic_exchange(&block->type, JFRC_BLOCK_UNUSED);
    if (region->is_moving) {
        jfrc_lock(&region->lock);
        jfrc_unlock(&region->lock);
    }
    if (block->type != JFRC_BLOCK_UNUSED)
        atomic_exchange(&block->type, JFRC_BLOCK_UNUSED);
    jfrc_fence_stores(); /* pairs with is_still() of a snapshot: who sees a zero sees that the type has gone
                          */
    zero(region, payload, jfrc_block_bytes(payload) - sizeof *block);

    jfrc_lock(&region->lock);
    put_free(region, block);
    region->unmerged_bytes += jfrc_block_bytes(payload);
    jfrc_unlock(&region->lock);
}

void jfrc_block_publish(void *payload, enum jfrc_block_type type)
{
    /* Release: an image that shows the type shows the payload. */
    atomic_store_explicit(&block_of(payload)->type, type, memory_order_release);
}

enum jfrc_block_type jfrc_block_type_of(const void *payload)
{
    return (enum jfrc_block_type)block_of(payload)->type;
}

size_t jfrc_block_bytes(const void *payload)
{
    return (size_t)block_of(payload)->lines * JFRC_LINE_BYTES;
}

bool jfrc_region_walk(const void *image, size_t image_bytes, jfrc_block_visitor *visit, void *context)
{
    const struct jfrc_region_header *header = image;
    if (image_bytes < JFRC_LINE_BYTES || memcmp(header->magic, magic, sizeof magic) != 0 ||
        !jfrc_region_can_read(header->version))
        return false;
    uint64_t top = header->top;
    uint64_t end = (top < image_bytes ? top : image_bytes) / JFRC_LINE_BYTES * JFRC_LINE_BYTES;
    for (uint64_t offset = JFRC_LINE_BYTES; offset < end;) {
        const struct block *block = (const struct block *)((const char *)image + offset);
        size_t bytes = jfrc_block_bytes(block->payload);
        if (bytes == 0 || bytes > end - offset)
            return false;
        enum jfrc_block_type type = jfrc_block_type_of(block->payload);
        if (type != JFRC_BLOCK_UNUSED)
            visit(context, type, block->payload, bytes - sizeof *block);
        offset += bytes;
    }
    return end == top;
}
