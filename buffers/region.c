#include "buffers/region.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/file.h"
#include "os/lock.h"

enum {
    GROWTH_BYTES = 1 << 20,
    /* From here on, classes are powers of two and a free block gives its pages back. */
    LARGE_BYTES = 256 << 10,
    CLASS_COUNT = 192,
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
    size_t limit_bytes;
    _Atomic bool is_frozen;
    _Atomic bool is_moving;
    _Atomic int fd; /* -1 for anonymous memory */
    _Atomic int file_error;

    pthread_mutex_t lock; /* guards the rest, and writes to header->top */
    struct stat file;
    size_t usable_bytes;
    struct free_list {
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

/* These three return 0 or an errno. A store to a page that has no disk space would raise SIGBUS. */
static int reserve(int fd, size_t start, size_t end)
{
    bool was_writing = jfrc_begin_writing();
    int error = 0;
    /* In pieces, since a signal makes tmpfs undo the whole call, and a profiler's come often. */
    for (size_t at = start; at < end && (!error || error == EINTR); at += error ? 0 : GROWTH_BYTES)
        error = posix_fallocate(fd, (off_t)at, (off_t)(end - at < GROWTH_BYTES ? end - at : GROWTH_BYTES));
    jfrc_end_writing(was_writing);
    return error;
}

static int map(struct jfrc_region *region, int fd, size_t start, size_t end)
{
    void *at = block_at(region, start);
    if (mmap(at, end - start, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, (off_t)start) == MAP_FAILED)
        return errno;
    madvise(at, end - start, MADV_DONTFORK); /* a child would share it, and keep the file's lock */
    return 0;
}

static int grow_file(struct jfrc_region *region, size_t end)
{
    /* The application may have closed our descriptor, and opened a file of its own under that number. */
    struct stat now;
    if (fstat(region->fd, &now) != 0 || now.st_dev != region->file.st_dev ||
        now.st_ino != region->file.st_ino)
        return EBADF;
    int error = reserve(region->fd, region->usable_bytes, end);
    return error ? error : map(region, region->fd, region->usable_bytes, end);
}

static bool make_usable(struct jfrc_region *region, size_t end)
{
    if (end <= region->usable_bytes)
        return true;
    end = round_to_growth(end);
    if (end > region->limit_bytes)
        return false;
    if (region->fd >= 0)
        region->file_error = grow_file(region, end);
    if (region->fd >= 0 ? region->file_error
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
    region->fd = -1;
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

static int move(struct jfrc_region *region, int fd, size_t bytes)
{
    int error = fstat(fd, &region->file) == 0 ? reserve(fd, 0, bytes) : errno;
    if (error)
        return error;
    /* This also finds out whether the file can be mapped, while a failure still costs nothing. */
    size_t top = region->header->top;
    void *copy = mmap(NULL, top, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (copy == MAP_FAILED)
        return errno;
    memcpy(copy, region->header, top);
    munmap(copy, top);
    error = map(region, fd, 0, bytes);
    if (!error) {
        region->usable_bytes = bytes;
        region->fd = fd;
    }
    return error;
}

int jfrc_region_move_to_file(struct jfrc_region *region, int fd, size_t reserved_bytes)
{
    size_t bytes = round_to_growth(reserved_bytes);
    if (bytes > region->limit_bytes)
        bytes = region->limit_bytes / GROWTH_BYTES * GROWTH_BYTES;
    jfrc_lock(&region->lock);
    region->is_moving = true;
    int error = !is_at_rest(region)
                    ? EAGAIN
                    : move(region, fd, bytes > region->usable_bytes ? bytes : region->usable_bytes);
    region->is_moving = false;
    jfrc_unlock(&region->lock);
    return error;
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

void *jfrc_region_acquire(struct jfrc_region *region, size_t payload_bytes)
{
    if (payload_bytes > JFRC_BLOCK_MAX_BYTES - sizeof(struct block))
        return NULL;
    size_t lines = lines_for(payload_bytes);
    struct free_list *list = &region->free_lists[classify(&lines)];

    jfrc_lock(&region->lock);
    struct block *block;
    if (list->first_offset) {
        block = block_at(region, list->first_offset);
        list->first_offset = block->payload[0];
        block->payload[0] = 0;
        list->count--;
    } else {
        block = append_block(region, lines);
    }
    jfrc_unlock(&region->lock);
    return block ? block->payload : NULL;
}

static void zero(const struct jfrc_region *region, char *start, size_t bytes)
{
    if (bytes > LARGE_BYTES && region->fd < 0) {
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
    zero(region, payload, jfrc_block_bytes(payload) - sizeof *block);
    size_t lines = block->lines;
    struct free_list *list = &region->free_lists[classify(&lines)];

    jfrc_lock(&region->lock);
    block->payload[0] = list->first_offset;
    list->first_offset = (uint64_t)((char *)block - (char *)region->header);
    list->count++;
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
        header->version != JFRC_REGION_VERSION)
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
