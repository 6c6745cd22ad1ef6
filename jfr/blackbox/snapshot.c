/*
 * The order of the passes is what makes a snapshot of a running process hold together. The progress comes
 * first, so a buffer that is written to the file later is still taken from the image. Constants and metadata
 * come last, so they are there for every event that was seen.
 */
#include "jfr/blackbox/snapshot.h"

#include <limits.h>
#include <string.h>

#include "buffers/buffer.h"
#include "jfr/constants/store.h"
#include "jfr/recorder/metadata.h"
#include "os/memory.h"

enum {
    PROGRESS_TRIES = 1000,
    MAX_REPOSITORIES = 2 * JFRC_JOURNAL_REPOSITORIES,
};

struct pass {
    struct jfrc_snapshot *snapshot;
    const struct jfrc_region_header *image;
    bool has_progress;
    size_t repository_count;
    uint64_t metadata_serial;
};

/* A block is untyped and zeroed before it is used again. So if it says the same after a copy, the copy is
 * good. */
#define READ_ONCE(field) __atomic_load_n(&(field), __ATOMIC_ACQUIRE)

static bool is_still(const void *payload, enum jfrc_block_type type)
{
#ifndef __SANITIZE_THREAD__ /* which has no fences */
    atomic_thread_fence(memory_order_acquire);
#endif
    return jfrc_block_type_of(payload) == type;
}

static void read_progress(void *context, enum jfrc_block_type type, const void *payload, size_t payload_bytes)
{
    struct pass *pass = context;
    const struct jfrc_progress_record *record = payload;
    if (type != JFRC_BLOCK_PROGRESS || payload_bytes < sizeof *record)
        return;
    for (int tries = 0; tries < PROGRESS_TRIES && !pass->has_progress; tries++) {
        uint64_t serial = record->serial;
        pass->snapshot->progress = record->slots[serial % 2];
        pass->has_progress = is_still(payload, type) && record->serial == serial;
    }
}

static bool is_accounted_for(uint32_t ticket, const struct jfrc_progress *progress)
{
    return ticket == JFRC_TICKET_MUTED ||
           (ticket != JFRC_TICKET_NONE && (int32_t)(progress->batch - ticket) >= 0);
}

static void read_events(void *context, enum jfrc_block_type type, const void *payload, size_t payload_bytes)
{
    struct pass *pass = context;
    struct jfrc_snapshot *snapshot = pass->snapshot;
    const struct jfrc_buffer *buffer = payload;
    if (type != JFRC_BLOCK_EVENTS)
        return;
    uint32_t writer_id = READ_ONCE(buffer->writer_id);
    uint64_t stream_offset = READ_ONCE(buffer->stream_offset);
    if (is_accounted_for(READ_ONCE(buffer->ticket), &snapshot->progress))
        return;
    size_t start = READ_ONCE(buffer->consumed);
    uint64_t end = buffer->committed - pass->image->base_address -
                   (uint64_t)(buffer->data - (const uint8_t *)pass->image);
    bool fits = start <= end && end <= payload_bytes - sizeof *buffer;
    struct jfrc_piece piece = {writer_id, stream_offset + start, snapshot->events.size,
                               fits ? end - start : 0};
    if (fits)
        jfrc_bytes_put(&snapshot->events, buffer->data + start, piece.size);
    if (!is_still(payload, type) || READ_ONCE(buffer->writer_id) != writer_id ||
        READ_ONCE(buffer->stream_offset) != stream_offset)
        return;
    snapshot->is_damaged |= !fits;
    if (piece.size > 0)
        jfrc_bytes_put(&snapshot->pieces, &piece, sizeof piece);
}

static void read_constant(struct jfrc_snapshot *snapshot, const struct jfrc_constant_record *record,
                          size_t payload_bytes)
{
    jfrc_ref ref = READ_ONCE(record->ref);
    uint64_t size = READ_ONCE(record->value_bytes);
    if (size > payload_bytes - sizeof *record) {
        snapshot->is_damaged = true;
        return;
    }
    size_t before = snapshot->constants.size;
    jfrc_bytes_put_varint(&snapshot->constants, ref);
    jfrc_bytes_put_varint(&snapshot->constants, size);
    jfrc_bytes_put(&snapshot->constants, record->value, size);
    if (!is_still(record, JFRC_BLOCK_CONSTANT) || READ_ONCE(record->ref) != ref)
        snapshot->constants.size = before;
}

static void read_metadata(struct pass *pass, const struct jfrc_metadata_record *record, size_t payload_bytes)
{
    uint64_t serial = READ_ONCE(record->serial), size = READ_ONCE(record->descriptor_bytes);
    bool fits = size <= payload_bytes - sizeof *record;
    pass->snapshot->is_damaged |= !fits;
    if (!fits || serial <= pass->metadata_serial)
        return;
    struct jfrc_bytes copy = {0};
    jfrc_bytes_put(&copy, record->descriptor, size);
    if (is_still(record, JFRC_BLOCK_METADATA) && READ_ONCE(record->serial) == serial) {
        struct jfrc_bytes older = pass->snapshot->descriptor;
        pass->snapshot->descriptor = copy;
        pass->metadata_serial = serial;
        copy = older;
    }
    jfrc_bytes_free(&copy);
}

static void read_repository(struct pass *pass, const char *path, size_t payload_bytes)
{
    size_t length = strnlen(path, payload_bytes);
    if (length >= PATH_MAX || ++pass->repository_count > MAX_REPOSITORIES) {
        pass->snapshot->is_damaged = true;
        return;
    }
    jfrc_bytes_put(&pass->snapshot->repositories, path, length);
    jfrc_bytes_put_byte(&pass->snapshot->repositories, 0);
}

/* Every block has room for the fixed part of these and of a buffer. */
_Static_assert(sizeof(struct jfrc_buffer) + 8 <= JFRC_LINE_BYTES, "a block has at least a line");

static void read_rest(void *context, enum jfrc_block_type type, const void *payload, size_t payload_bytes)
{
    struct pass *pass = context;
    if (type == JFRC_BLOCK_CONSTANT)
        read_constant(pass->snapshot, payload, payload_bytes);
    else if (type == JFRC_BLOCK_METADATA)
        read_metadata(pass, payload, payload_bytes);
    else if (type == JFRC_BLOCK_REPOSITORY)
        read_repository(pass, payload, payload_bytes);
}

static int by_place(const void *left, const void *right)
{
    const struct jfrc_piece *a = left, *b = right;
    if (a->writer_id != b->writer_id)
        return a->writer_id < b->writer_id ? -1 : 1;
    if (a->stream_offset != b->stream_offset)
        return a->stream_offset < b->stream_offset ? -1 : 1;
    return (a->start > b->start) - (a->start < b->start);
}

/* Events are copied before they are marked consumed, so the image may have some twice. */
static void cut_overlaps(struct jfrc_bytes *list)
{
    struct jfrc_piece *pieces = (struct jfrc_piece *)list->data;
    size_t count = list->size / sizeof *pieces;
    jfrc_sort(pieces, count, sizeof *pieces, by_place);
    uint64_t seen_end = 0;
    for (size_t i = 0; i < count; i++) {
        struct jfrc_piece *piece = &pieces[i];
        uint64_t end = piece->stream_offset + piece->size;
        if (i == 0 || piece->writer_id != pieces[i - 1].writer_id || seen_end < piece->stream_offset)
            seen_end = piece->stream_offset;
        size_t new_bytes = end > seen_end ? end - seen_end : 0;
        piece->start += piece->size - new_bytes;
        piece->size = new_bytes;
        seen_end += new_bytes;
    }
}

bool jfrc_snapshot_take(struct jfrc_snapshot *snapshot, const void *image, size_t image_bytes,
                        bool is_changing)
{
    *snapshot = (struct jfrc_snapshot){0};
    struct pass pass = {.snapshot = snapshot, .image = image};
    bool is_whole = jfrc_region_walk(image, image_bytes, read_progress, &pass);
    snapshot->is_damaged = !pass.has_progress || (!is_whole && !is_changing);
    if (!pass.has_progress)
        return true;
    snapshot->pid = pass.image->pid;
    snapshot->progress.lost_bytes += pass.image->lost_bytes;
    /* Events may move to a block that the first walk has passed. */
    for (int walks = 1 + is_changing; walks > 0 && snapshot->progress.is_recording; walks--)
        is_whole &= jfrc_region_walk(image, image_bytes, read_events, &pass);
    is_whole &= jfrc_region_walk(image, image_bytes, read_rest, &pass);
    snapshot->is_torn = is_changing && !is_whole;
    if (snapshot->repositories.failed || snapshot->pieces.failed || snapshot->events.failed ||
        snapshot->constants.failed || snapshot->descriptor.failed)
        return false;
    cut_overlaps(&snapshot->pieces);
    return true;
}

void jfrc_snapshot_free(struct jfrc_snapshot *snapshot)
{
    jfrc_bytes_free(&snapshot->repositories);
    jfrc_bytes_free(&snapshot->pieces);
    jfrc_bytes_free(&snapshot->events);
    jfrc_bytes_free(&snapshot->constants);
    jfrc_bytes_free(&snapshot->descriptor);
}
