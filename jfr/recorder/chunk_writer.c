#include "jfr/recorder/chunk_writer.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>

#include "buffers/pool.h"
#include "jfr/recorder/checkpoint.h"
#include "jfr/recorder/chunk_file.h"
#include "jfr/recorder/scan.h"
#include "os/log.h"
#include "os/time.h"

enum {
    BUFFERS_PER_WRITE = 256,
    COLLECTING_ROUNDS = 32,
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
    struct jfrc_journal *journal;
    struct jfrc_scanner *scanner;
    struct jfrc_checkpoint checkpoint;
    jfrc_event_watcher *watcher;

    const char *path;
    struct jfrc_moment start;
    struct jfrc_chunk_file file;
    uint64_t metadata_id; /* the wall time of its making, so that ids differ between processes too */
    bool metadata_is_due;

    uint64_t stamp; /* marks the constants that this chunk has */
    bool has_frame_types;
    bool lacks_constants;           /* some could not be written, so what is unpublished must be taken back */
    struct jfrc_bytes late_strings; /* refs */
    struct jfrc_bytes late_methods; /* refs that Java has written, and that HotSpot has yet to describe */

    /* Metadata arrives lazily. From here on, the file has events of types that were unknown. */
    uint64_t rescan_offset;
    uint64_t rescan_epoch;

    uint64_t unpublished_event_bytes;
    uint64_t published_event_bytes, published_lost_bytes; /* in this chunk, and so lost if it is */
    uint64_t lost_bytes;                                  /* not yet in a published jdk.DataLoss */
    uint64_t total_lost_bytes;
    uint32_t batch; /* the ticket of the last buffers that were written or lost */
    int told_error; /* one fault may give way to another before anything is written */
    bool is_failing;
    bool is_deleted, is_cut_off;
    struct jfrc_finished_chunk finished;
};

static bool has_file(const struct jfrc_chunk_writer *writer)
{
    return writer->file.file.is_open;
}

static bool complain(struct jfrc_chunk_writer *writer)
{
    if (!writer->is_failing || errno != writer->told_error)
        jfrc_log(JFRC_LOG_ERROR,
                 "cannot write %s: %s. Events are dropped, and counted, until writing works again",
                 writer->path, strerror(errno));
    writer->is_failing = true;
    writer->told_error = errno;
    return false;
}

/* Tells recovery that the file up to the end of `kept` has all batches so far, unless they are lost. */
static void note_progress(struct jfrc_chunk_writer *writer, const struct jfrc_header *kept)
{
    struct jfrc_progress *progress = &writer->journal->progress;
    progress->chunk_bytes = has_file(writer) ? kept->size_bytes : 0;
    progress->lost_bytes = writer->lost_bytes;
    progress->reported_lost_bytes = writer->total_lost_bytes;
    progress->batch = writer->batch;
    jfrc_journal_save(writer->journal);
}

/* False if these or any earlier constants are missing. */
static bool write_checkpoint(struct jfrc_chunk_writer *writer)
{
    if (jfrc_checkpoint_bytes(&writer->checkpoint) > 0 && !writer->lacks_constants) {
        struct jfrc_bytes pools = {0};
        jfrc_checkpoint_encode(&writer->checkpoint, &pools);
        writer->lacks_constants =
            !jfrc_chunk_file_append_checkpoint(&writer->file, &pools) && !complain(writer);
        jfrc_bytes_free(&pools);
    }
    jfrc_checkpoint_clear(&writer->checkpoint);
    return !writer->lacks_constants;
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
    if (!found && jfrc_ref_pool(ref) == JFRC_METHODS)
        jfrc_bytes_put(&writer->late_methods, &ref, sizeof ref);
    if (jfrc_checkpoint_bytes(&writer->checkpoint) >= JFRC_CHECKPOINT_BYTES)
        write_checkpoint(writer);
}

struct jfrc_chunk_writer *jfrc_chunk_writer_create(struct jfrc_pool *pool, struct jfrc_constants *constants,
                                                   struct jfrc_metadata *metadata,
                                                   struct jfrc_journal *journal)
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
    writer->journal = journal;
    writer->batch = JFRC_TICKET_FIRST_BATCH;
    writer->scanner = scanner;
    return writer;
}

void jfrc_chunk_writer_destroy(struct jfrc_chunk_writer *writer)
{
    if (!writer)
        return;
    jfrc_scanner_destroy(writer->scanner);
    jfrc_checkpoint_clear(&writer->checkpoint);
    jfrc_bytes_free(&writer->late_strings);
    jfrc_bytes_free(&writer->late_methods);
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
    writer->has_frame_types = writer->lacks_constants = false;
    writer->metadata_is_due = true;
    writer->rescan_offset = 0;
    jfrc_scanner_forget(writer->scanner);
    jfrc_checkpoint_clear(&writer->checkpoint);
    jfrc_bytes_clear(&writer->late_strings);
    jfrc_bytes_clear(&writer->late_methods);
}

static void take_back_unpublished(struct jfrc_chunk_writer *writer)
{
    start_afresh(writer);
    note_progress(writer, &writer->file.published);
    jfrc_chunk_file_roll_back(&writer->file);
}

static uint64_t header_type_id(const struct jfrc_chunk_writer *writer)
{
    const struct jfrc_type *type = jfrc_metadata_type(writer->metadata, "jdk.types.ChunkHeader");
    return type ? type->id : 0;
}

static void restore_if_deleted(struct jfrc_chunk_writer *writer)
{
    if (!jfrc_chunk_file_is_deleted(&writer->file))
        return;
    bool was_deleted = writer->is_deleted;
    writer->is_deleted = !jfrc_chunk_file_restore(&writer->file, writer->path);
    if (!was_deleted && writer->is_deleted)
        jfrc_log(JFRC_LOG_ERROR, "%s was deleted, and cannot be made again yet: %s", writer->path,
                 strerror(errno));
    else if (!was_deleted)
        jfrc_log(JFRC_LOG_WARNING, "%s was deleted, and has been made again. Older chunks may be gone",
                 writer->path);
}

/* A chunk starts with all that a valid one needs, so that it can be ended whatever fails later. */
static bool ensure_file(struct jfrc_chunk_writer *writer)
{
    adopt_metadata(writer);
    if (has_file(writer)) {
        writer->is_cut_off |= !jfrc_chunk_file_reopen_if_closed(&writer->file, writer->path);
        restore_if_deleted(writer);
        return true;
    }
    start_afresh(writer);
    writer->is_cut_off = false;
    uint16_t minor_version = header_type_id(writer) != 0; /* 2.1 is 2.0 with streaming */
    const struct jfrc_bytes no_pools = {.data = (uint8_t[]){0}, .size = 1};
    if (jfrc_chunk_file_open(&writer->file, writer->path, minor_version, writer->start) &&
        write_metadata(writer) && jfrc_chunk_file_append_checkpoint(&writer->file, &no_pools)) {
        jfrc_chunk_file_settle(&writer->file);
        jfrc_journal_note_chunk(writer->journal, writer->path);
        return true;
    }
    complain(writer);
    jfrc_chunk_file_close(&writer->file, writer->path, (struct jfrc_publication){0});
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

/* Tells the pool if it is the disk, and not the lack of a core, that holds us up. */
static bool append_events(struct jfrc_chunk_writer *writer, struct iovec *parts, size_t count)
{
    uint64_t since_ns = jfrc_monotonic_ns();
    bool appended = jfrc_chunk_file_append(&writer->file, parts, count) || complain(writer);
    if (writer->file.has_slept)
        jfrc_pool_note_blocked(writer->pool, since_ns);
    return appended;
}

static void append_buffers(struct jfrc_chunk_writer *writer, struct jfrc_buffer *list)
{
    writer->batch = writer->batch == UINT32_MAX ? JFRC_TICKET_FIRST_BATCH : writer->batch + 1;
    struct iovec parts[BUFFERS_PER_WRITE];
    size_t count = 0;
    uint64_t bytes = 0;
    for (struct jfrc_buffer *buffer = list; buffer; buffer = buffer->next) {
        buffer->ticket = writer->batch;
        size_t size = jfrc_buffer_event_bytes(buffer);
        if (writer->watcher)
            writer->watcher(writer->metadata, jfrc_buffer_events(buffer), size);
        struct jfrc_scan_result scan = {0};
        if (has_file(writer))
            scan = (buffer->is_uniform ? jfrc_scan_uniform : jfrc_scan)(writer->scanner,
                                                                        jfrc_buffer_events(buffer), size);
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

static void retry(struct jfrc_chunk_writer *writer, struct jfrc_bytes *late)
{
    struct jfrc_bytes waiting = *late;
    *late = (struct jfrc_bytes){0};
    for (size_t i = 0; i < waiting.size / sizeof(jfrc_ref); i++)
        want_constant(writer, ((const jfrc_ref *)waiting.data)[i]);
    jfrc_bytes_free(&waiting);
}

void jfrc_chunk_writer_drain(struct jfrc_chunk_writer *writer)
{
    /*
     * Stop at a mark, or busy writers would keep us here for ever. It comes before the look at the metadata,
     * which then has the type of every event that was declared before it was used.
     */
    uint64_t mark = jfrc_pool_mark(writer->pool);
    ensure_file(writer);
    for (struct jfrc_buffer *list; (list = jfrc_pool_take(writer->pool, mark, BUFFERS_PER_WRITE));) {
        append_buffers(writer, list);
        if (writer->lacks_constants)
            take_back_unpublished(writer);
        note_progress(writer, &writer->file.appended);
        jfrc_pool_give_back(writer->pool, list);
    }
    retry(writer, &writer->late_strings); /* at least once an epoch, so before one could be freed again */
    retry(writer, &writer->late_methods);

    /* The store may free these constants next, and then only the file has them. */
    if (has_file(writer) && !write_checkpoint(writer))
        take_back_unpublished(writer);
    writer->lost_bytes += jfrc_pool_take_loss(writer->pool);
    note_progress(writer, &writer->file.appended);
}

bool jfrc_chunk_writer_is_cut_off(const struct jfrc_chunk_writer *writer)
{
    return has_file(writer) && writer->is_cut_off;
}

void jfrc_chunk_writer_set_watcher(struct jfrc_chunk_writer *writer, jfrc_event_watcher *watcher)
{
    writer->watcher = watcher;
}

static void show_watcher(void *context, const uint8_t *events, size_t size)
{
    struct jfrc_chunk_writer *writer = context;
    writer->watcher(writer->metadata, events, size);
}

void jfrc_chunk_writer_show_retained(struct jfrc_chunk_writer *writer)
{
    if (!writer->watcher)
        return;
    jfrc_pool_collect(writer->pool);
    uint64_t mark = jfrc_pool_mark(writer->pool);
    adopt_metadata(writer);
    show_watcher(writer, NULL, 0); /* so that it learns new types without the pool's lock */
    while (jfrc_pool_peek(writer->pool, mark, show_watcher, writer))
        continue;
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
    retry(writer, &writer->late_strings);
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
    jfrc_put_data_loss(&event, type, jfrc_clock_ticks(), writer->lost_bytes,
                       writer->total_lost_bytes + writer->lost_bytes);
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

/* In a full region, each drain makes room for more of what lies in thread buffers. */
static void drain_all(struct jfrc_chunk_writer *writer, bool is_last_chance)
{
    bool has_all = jfrc_pool_collect(writer->pool);
    for (int round = 0; !has_all && round < COLLECTING_ROUNDS; round++) {
        jfrc_chunk_writer_drain(writer);
        has_all = jfrc_pool_collect(writer->pool);
    }
    if (!has_all && is_last_chance)
        jfrc_pool_collect_or_lose(writer->pool);
    jfrc_chunk_writer_drain(writer);
}

/* Events first and constants second: the other order would publish keys that nobody can resolve. */
static struct jfrc_moment publish(struct jfrc_chunk_writer *writer, struct jfrc_publication *publication)
{
    drain_all(writer, publication->completes);
    bool ok = has_file(writer) && rescan(writer);
    await_late_strings(writer);
    ok = ok && rescan(writer);
    bool had_losses = writer->lost_bytes > 0;
    ok = ok && write_data_loss(writer) && write_checkpoint(writer) && write_metadata(writer);

    struct jfrc_moment now = moment_after(writer->start, &writer->file.published);
    publication->now_ns = now.wall_ns;
    publication->header_type_id = header_type_id(writer);
    if (ok && jfrc_chunk_file_publish(&writer->file, *publication)) {
        writer->total_lost_bytes += writer->lost_bytes;
        writer->published_lost_bytes += writer->lost_bytes;
        writer->published_event_bytes += writer->unpublished_event_bytes;
        writer->lost_bytes = writer->unpublished_event_bytes = 0;
        writer->is_failing &= had_losses; /* the failure is over only once nothing more is lost */
        note_progress(writer, &writer->file.appended);
    } else if (has_file(writer)) {
        complain(writer);
        take_back_unpublished(writer);
    }
    if (!writer->is_cut_off && jfrc_chunk_file_was_emptied(&writer->file)) {
        jfrc_log(JFRC_LOG_ERROR, "%s was emptied, so its events are lost", writer->path);
        writer->is_cut_off = true;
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
    writer->finished = (struct jfrc_finished_chunk){.inode = writer->file.file.inode};
    if (jfrc_chunk_file_close(&writer->file, writer->path, last)) {
        writer->finished.bytes = writer->file.published.size_bytes;
        writer->finished.has_events = writer->published_event_bytes + writer->published_lost_bytes > 0;
    } else {
        writer->lost_bytes += writer->published_event_bytes + writer->published_lost_bytes;
        writer->total_lost_bytes -= writer->published_lost_bytes;
    }
    writer->published_event_bytes = writer->published_lost_bytes = 0;
    writer->journal->progress.lost_bytes = writer->lost_bytes;
    writer->is_deleted = false;
    writer->path = NULL;
    return end;
}

struct jfrc_finished_chunk jfrc_chunk_writer_finished(const struct jfrc_chunk_writer *writer)
{
    return writer->finished;
}

uint64_t jfrc_chunk_writer_bytes(const struct jfrc_chunk_writer *writer)
{
    return has_file(writer) ? writer->file.appended.size_bytes : 0;
}

uint64_t jfrc_chunk_writer_oldest_epoch(const struct jfrc_chunk_writer *writer)
{
    return writer->rescan_offset ? writer->rescan_epoch : UINT64_MAX;
}

void jfrc_chunk_writer_abandon(struct jfrc_chunk_writer *writer)
{
    jfrc_file_forget(&writer->file.file);
}
