#include "jfr/recorder/chunk_writer.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "buffers/os.h"
#include "jfr/log.h"
#include "jfr/recorder/checkpoint.h"
#include "jfr/recorder/chunk_file.h"
#include "jfr/recorder/scan.h"

enum {
    BUFFERS_PER_WRITE = 256,
    CHECKPOINT_BYTES = 1 << 20, /* pending constants are written out at this size */
    RESCAN_WINDOW_BYTES = 1 << 20,
    /* Java shows a new string's key to other threads before it defines the string. */
    LATE_STRING_WAIT_MS = 2000,
    /* Readers take a chunk's clock only along with new metadata, so the id is renewed to bound drift. */
    METADATA_ID_SECONDS = 60,
};

struct jfrc_chunk_writer {
    struct jfrc_pool *pool;
    struct jfrc_constants *constants;
    struct jfrc_metadata *metadata;
    struct jfrc_scanner *scanner;
    struct jfrc_checkpoint checkpoint;

    const char *path;
    struct jfrc_moment start;
    struct jfrc_chunk_file file;
    uint64_t metadata_id; /* the wall time of its making, so that ids differ between processes too */
    bool metadata_is_due;

    uint64_t stamp; /* marks the constants that this chunk has */
    bool has_frame_types;
    struct jfrc_bytes late_strings; /* refs */

    /* Metadata arrives lazily. From here on, the file has events of types that were unknown. */
    uint64_t rescan_offset;
    uint64_t rescan_epoch;

    uint64_t unpublished_event_bytes;
    uint64_t lost_bytes; /* not yet in a published jdk.DataLoss */
    uint64_t total_lost_bytes;
    bool is_failing;
};

static bool complain(struct jfrc_chunk_writer *writer)
{
    if (!writer->is_failing)
        jfrc_log(JFRC_LOG_ERROR,
                 "cannot write %s: %s. Events are dropped, and counted, until writing works again",
                 writer->path, strerror(errno));
    writer->is_failing = true;
    return false;
}

static bool write_checkpoint(struct jfrc_chunk_writer *writer)
{
    if (jfrc_checkpoint_bytes(&writer->checkpoint) == 0)
        return true;
    struct jfrc_bytes pools = {0};
    jfrc_checkpoint_encode(&writer->checkpoint, &pools);
    bool written = jfrc_chunk_file_append_checkpoint(&writer->file, &pools);
    jfrc_bytes_free(&pools);
    if (written)
        jfrc_checkpoint_clear(&writer->checkpoint);
    return written;
}

static void want_constant(void *context, jfrc_ref ref)
{
    struct jfrc_chunk_writer *writer = context;
    if (jfrc_ref_pool(ref) == JFRC_STACKS && !writer->has_frame_types) {
        jfrc_checkpoint_add_frame_types(&writer->checkpoint);
        writer->has_frame_types = true;
    }
    bool found = jfrc_checkpoint_add(&writer->checkpoint, writer->constants, ref, writer->stamp);
    if (!found && jfrc_ref_pool(ref) == JFRC_STRINGS)
        jfrc_bytes_put(&writer->late_strings, &ref, sizeof ref);
    /* After a failure they stay pending, and the next publication finds out. */
    if (jfrc_checkpoint_bytes(&writer->checkpoint) >= CHECKPOINT_BYTES && !writer->is_failing &&
        !write_checkpoint(writer))
        complain(writer);
}

struct jfrc_chunk_writer *jfrc_chunk_writer_create(struct jfrc_pool *pool, struct jfrc_constants *constants,
                                                   struct jfrc_metadata *metadata)
{
    struct jfrc_chunk_writer *writer = calloc(1, sizeof *writer);
    struct jfrc_scanner *scanner = writer ? jfrc_scanner_create(want_constant, writer) : NULL;
    if (!scanner) {
        free(writer);
        return NULL;
    }
    writer->pool = pool;
    writer->constants = constants;
    writer->metadata = metadata;
    writer->scanner = scanner;
    writer->file.fd = -1;
    return writer;
}

void jfrc_chunk_writer_destroy(struct jfrc_chunk_writer *writer)
{
    if (!writer)
        return;
    jfrc_scanner_destroy(writer->scanner);
    jfrc_checkpoint_clear(&writer->checkpoint);
    jfrc_bytes_free(&writer->late_strings);
    free(writer);
}

static void renew_metadata_id(struct jfrc_chunk_writer *writer)
{
    uint64_t now_ns = jfrc_read_clock_ns(CLOCK_REALTIME);
    writer->metadata_id = now_ns > writer->metadata_id ? now_ns : writer->metadata_id + 1;
}

static void adopt_metadata(struct jfrc_chunk_writer *writer)
{
    if (!jfrc_metadata_adopt(writer->metadata))
        return;
    jfrc_scanner_set_schema(writer->scanner, writer->metadata->schema,
                            writer->metadata->record->pools_strings);
    jfrc_checkpoint_set_schema(&writer->checkpoint, writer->metadata->schema);
    renew_metadata_id(writer);
    writer->metadata_is_due = true;
}

static bool write_metadata(struct jfrc_chunk_writer *writer)
{
    size_t size;
    const uint8_t *descriptor = jfrc_metadata_descriptor(writer->metadata, &size);
    if (writer->metadata_is_due &&
        !jfrc_chunk_file_append_metadata(&writer->file, writer->metadata_id, descriptor, size))
        return false;
    writer->metadata_is_due = false;
    return true;
}

/* Counts the unpublished events as lost, and assumes that the file has no constants or metadata. */
static void start_afresh(struct jfrc_chunk_writer *writer)
{
    writer->lost_bytes += writer->unpublished_event_bytes;
    writer->unpublished_event_bytes = 0;
    writer->stamp++;
    writer->has_frame_types = false;
    writer->metadata_is_due = true;
    writer->rescan_offset = 0;
    jfrc_scanner_forget(writer->scanner);
    jfrc_checkpoint_clear(&writer->checkpoint);
    jfrc_bytes_clear(&writer->late_strings);
}

static uint64_t header_type_id(const struct jfrc_chunk_writer *writer)
{
    const struct jfrc_type *type = jfrc_metadata_type(writer->metadata, "jdk.types.ChunkHeader");
    return type ? type->id : 0;
}

/* A chunk starts with all that a valid one needs, so that it can be ended whatever fails later. */
static bool ensure_file(struct jfrc_chunk_writer *writer)
{
    adopt_metadata(writer);
    if (writer->file.fd >= 0)
        return true;
    start_afresh(writer);
    uint16_t minor_version = header_type_id(writer) != 0; /* 2.1 is 2.0 with streaming */
    const struct jfrc_bytes no_pools = {.data = (uint8_t[]){0}, .size = 1};
    if (jfrc_chunk_file_open(&writer->file, writer->path, minor_version, writer->start) &&
        write_metadata(writer) && jfrc_chunk_file_append_checkpoint(&writer->file, &no_pools)) {
        jfrc_chunk_file_settle(&writer->file);
        return true;
    }
    complain(writer);
    jfrc_chunk_file_close(&writer->file, (struct jfrc_publication){0});
    return false;
}

void jfrc_chunk_writer_open(struct jfrc_chunk_writer *writer, const char *path, struct jfrc_moment start)
{
    writer->path = path;
    writer->start = start;
    if (start.wall_ns > writer->metadata_id + METADATA_ID_SECONDS * JFRC_NS_PER_SECOND)
        renew_metadata_id(writer);
    ensure_file(writer);
}

static long count_sleeps(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

/* Tells the pool if it is the disk, and not the lack of a core, that holds us up. */
static bool append_events(struct jfrc_chunk_writer *writer, struct iovec *parts, size_t count)
{
    uint64_t since_ns = jfrc_monotonic_ns();
    long sleeps = count_sleeps();
    bool appended = jfrc_chunk_file_append(&writer->file, parts, count) || complain(writer);
    if (count_sleeps() != sleeps)
        jfrc_pool_note_blocked(writer->pool, since_ns);
    return appended;
}

static void append_buffers(struct jfrc_chunk_writer *writer, const struct jfrc_buffer *list)
{
    struct iovec parts[BUFFERS_PER_WRITE];
    size_t count = 0;
    uint64_t bytes = 0;
    for (const struct jfrc_buffer *buffer = list; buffer; buffer = buffer->next) {
        size_t size = jfrc_buffer_event_bytes(buffer);
        struct jfrc_scan_result scan = {0};
        if (writer->file.fd >= 0)
            scan = jfrc_scan(writer->scanner, jfrc_buffer_events(buffer), size);
        if (scan.has_unknown_type && writer->rescan_offset == 0) {
            writer->rescan_offset = writer->file.appended.size_bytes;
            writer->rescan_epoch = buffer->epoch;
        }
        if (scan.has_unknown_type && buffer->epoch < writer->rescan_epoch)
            writer->rescan_epoch = buffer->epoch;
        parts[count++] = (struct iovec){(void *)(uintptr_t)jfrc_buffer_events(buffer), scan.whole_bytes};
        bytes += scan.whole_bytes;
        writer->lost_bytes += size - scan.whole_bytes;
    }
    if (bytes == 0 || append_events(writer, parts, count))
        writer->unpublished_event_bytes += bytes;
    else
        writer->lost_bytes += bytes;
}

static void retry_late_strings(struct jfrc_chunk_writer *writer)
{
    struct jfrc_bytes waiting = writer->late_strings;
    writer->late_strings = (struct jfrc_bytes){0};
    for (size_t i = 0; i < waiting.size / sizeof(jfrc_ref); i++)
        want_constant(writer, ((const jfrc_ref *)waiting.data)[i]);
    jfrc_bytes_free(&waiting);
}

void jfrc_chunk_writer_drain(struct jfrc_chunk_writer *writer)
{
    ensure_file(writer);
    /* Stop at a mark, or busy writers would keep us here for ever. */
    uint64_t mark = jfrc_pool_mark(writer->pool);
    for (struct jfrc_buffer *list; (list = jfrc_pool_take(writer->pool, mark, BUFFERS_PER_WRITE));) {
        append_buffers(writer, list);
        jfrc_pool_give_back(writer->pool, list);
    }
    retry_late_strings(writer); /* at least once an epoch, so before one could be freed again */
}

static bool rescan(struct jfrc_chunk_writer *writer)
{
    struct jfrc_bytes window = {0};
    size_t window_bytes = RESCAN_WINDOW_BYTES;
    uint64_t end = writer->file.appended.size_bytes;
    bool readable = true;
    for (uint64_t at = writer->rescan_offset; at != 0 && at < end && readable;) {
        size_t size = end - at < window_bytes ? end - at : window_bytes;
        jfrc_bytes_clear(&window);
        readable =
            jfrc_bytes_extend(&window, size) && jfrc_chunk_file_read(&writer->file, at, window.data, size);
        size_t done = readable ? jfrc_scan(writer->scanner, window.data, size).whole_bytes : 0;
        if (readable && done == 0 && size == end - at) {
            errno = EIO; /* somebody else wrote to the file */
            readable = false;
        }
        if (done == 0)
            window_bytes *= 4;
        at += done;
    }
    jfrc_bytes_free(&window);
    writer->rescan_offset = 0;
    return readable;
}

static void await_late_strings(struct jfrc_chunk_writer *writer)
{
    uint64_t deadline_ns = jfrc_monotonic_ns() + LATE_STRING_WAIT_MS * JFRC_NS_PER_MS;
    retry_late_strings(writer);
    while (writer->late_strings.size > 0 && jfrc_monotonic_ns() < deadline_ns &&
           !jfrc_constants_overflowed(writer->constants)) {
        jfrc_sleep_until(jfrc_monotonic_ns() + JFRC_NS_PER_MS);
        jfrc_chunk_writer_drain(
            writer); /* which tries again, and keeps the pool from overflowing meanwhile */
    }
    if (writer->late_strings.size > 0) { /* a later event may still bring them in */
        jfrc_bytes_clear(&writer->late_strings);
        jfrc_scanner_forget(writer->scanner);
    }
}

static bool write_data_loss(struct jfrc_chunk_writer *writer)
{
    const struct jfrc_type *type =
        writer->lost_bytes ? jfrc_metadata_type(writer->metadata, "jdk.DataLoss") : NULL;
    if (!type)
        return true;
    struct jfrc_bytes event = {0};
    jfrc_bytes_extend(&event, JFRC_PADDED_BYTES);
    jfrc_bytes_put_varint(&event, type->id);
    for (const struct jfrc_field *field = type->fields; field < type->fields + type->field_count; field++) {
        if (strcmp(field->name, "startTime") == 0)
            jfrc_bytes_put_varint(&event, jfrc_clock_ticks());
        else if (strcmp(field->name, "amount") == 0)
            jfrc_bytes_put_varint(&event, writer->lost_bytes);
        else if (strcmp(field->name, "total") == 0)
            jfrc_bytes_put_varint(&event, writer->total_lost_bytes + writer->lost_bytes);
        else
            jfrc_put_empty_field(&event, field);
    }
    if (!event.failed)
        jfrc_padded_put(event.data, event.size);
    bool written =
        !event.failed && jfrc_chunk_file_append(&writer->file, &(struct iovec){event.data, event.size}, 1);
    jfrc_bytes_free(&event);
    return written;
}

static struct jfrc_moment moment_after(struct jfrc_moment start, const struct jfrc_header *chunk)
{
    /* Chunks must tile time exactly, also when the wall clock is set back. */
    struct jfrc_moment now = jfrc_clock_now();
    uint64_t earliest_ns = start.wall_ns + (chunk->start_ns == start.wall_ns ? chunk->duration_ns : 0) + 1;
    if (now.wall_ns < earliest_ns)
        now.wall_ns = earliest_ns;
    return now;
}

/* Events first and constants second: the other order would publish keys that nobody can resolve. */
static struct jfrc_moment publish(struct jfrc_chunk_writer *writer, struct jfrc_publication *publication)
{
    jfrc_pool_collect(writer->pool);
    jfrc_chunk_writer_drain(writer);
    bool has_file = writer->file.fd >= 0;
    bool ok = has_file && rescan(writer);
    await_late_strings(writer);
    ok = ok && rescan(writer);
    writer->lost_bytes += jfrc_pool_take_loss(writer->pool);
    ok = ok && write_data_loss(writer) && write_checkpoint(writer) && write_metadata(writer);

    struct jfrc_moment now = moment_after(writer->start, &writer->file.published);
    publication->now_ns = now.wall_ns;
    publication->header_type_id = header_type_id(writer);
    if (ok && jfrc_chunk_file_publish(&writer->file, *publication)) {
        writer->total_lost_bytes += writer->lost_bytes;
        writer->lost_bytes = writer->unpublished_event_bytes = 0;
        writer->is_failing = false;
    } else if (has_file) {
        complain(writer);
        jfrc_chunk_file_roll_back(&writer->file);
        start_afresh(writer);
    }
    return now;
}

void jfrc_chunk_writer_flush(struct jfrc_chunk_writer *writer)
{
    publish(writer, &(struct jfrc_publication){.ends_batch = true});
}

struct jfrc_moment jfrc_chunk_writer_close(struct jfrc_chunk_writer *writer, bool is_final)
{
    struct jfrc_publication last = {.completes = true, .is_final = is_final};
    struct jfrc_moment end = publish(writer, &last);
    jfrc_chunk_file_close(&writer->file, last);
    writer->path = NULL;
    return end;
}

uint64_t jfrc_chunk_writer_bytes(const struct jfrc_chunk_writer *writer)
{
    return writer->file.fd >= 0 ? writer->file.appended.size_bytes : 0;
}

uint64_t jfrc_chunk_writer_oldest_epoch(const struct jfrc_chunk_writer *writer)
{
    return writer->rescan_offset ? writer->rescan_epoch : UINT64_MAX;
}

void jfrc_chunk_writer_abandon(struct jfrc_chunk_writer *writer)
{
    if (writer->file.fd >= 0)
        close(writer->file.fd);
}
