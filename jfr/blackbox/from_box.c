#include "jfr/blackbox/from_box.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "jfr/blackbox/pools.h"
#include "jfr/recorder/checkpoint.h"
#include "jfr/recorder/chunk_file.h"
#include "os/file.h"
#include "os/macros.h"
#include "os/memory.h"
#include "os/private_file.h"

enum {
    LISTING_BYTES = 32 << 10,
};

/* A chunk is known by its header, since the front end may rename its file. */
struct stored_chunk {
    uint64_t start_ns, end_ns;
    size_t path_offset;
};

struct rebuild {
    struct jfrc_output *output;
    const char *box_path;
    const struct jfrc_snapshot *snapshot;
    const char *directory; /* that is being listed */
    struct jfrc_bytes chunks;
    struct jfrc_bytes paths;
    struct jfrc_bytes content; /* of the file that was read last */
};

/* Reads up to `most` bytes, and a header from them. False, quietly, for a file that is no chunk. */
static bool read_chunk(struct rebuild *rebuild, const char *path, uint64_t most, struct jfrc_header *header)
{
    struct jfrc_chunk_file file = {0};
    struct stat status;
    bool was_read = jfrc_file_adopt(&file.file, jfrc_open(path, O_RDONLY | O_NONBLOCK, 0)) &&
                    fstat(file.file.fd, &status) == 0;
    size_t size = !was_read || !S_ISREG(status.st_mode) ? 0
                  : (uint64_t)status.st_size < most     ? (size_t)status.st_size
                                                        : most;
    jfrc_bytes_clear(&rebuild->content);
    was_read = was_read && jfrc_bytes_extend(&rebuild->content, size) &&
               jfrc_chunk_file_read(&file, 0, rebuild->content.data, size);
    if (!was_read)
        jfrc_output_note_error(rebuild->output, path);
    jfrc_file_close(&file.file);
    return was_read && size >= JFRC_HEADER_BYTES && jfrc_header_decode(rebuild->content.data, header);
}

static void list_file(void *context, int fd JFRC_UNUSED, const char *name)
{
    struct rebuild *rebuild = context;
    const char *directory = rebuild->directory;
    if (!jfrc_is_chunk_name(name))
        return;
    struct stored_chunk chunk = {.path_offset = rebuild->paths.size};
    jfrc_bytes_put(&rebuild->paths, directory, strlen(directory));
    jfrc_bytes_put_byte(&rebuild->paths, '/');
    jfrc_bytes_put(&rebuild->paths, name, strlen(name) + 1);
    struct jfrc_header header;
    /* Each process measures the rate of its clock afresh, which tells our chunks from strays. */
    if (!rebuild->paths.failed &&
        read_chunk(rebuild, (char *)rebuild->paths.data + chunk.path_offset, JFRC_HEADER_BYTES, &header) &&
        header.ticks_per_second == rebuild->snapshot->progress.ticks_per_second &&
        jfrc_output_accept_input(rebuild->output, (char *)rebuild->paths.data + chunk.path_offset)) {
        chunk.start_ns = header.start_ns;
        chunk.end_ns = header.start_ns + header.duration_ns;
        jfrc_bytes_put(&rebuild->chunks, &chunk, sizeof chunk);
    }
}

/* A repository that is gone matters only if the open chunk was in it. */
static void list_directory(struct rebuild *rebuild, const char *directory)
{
    struct jfrc_file held;
    int fd = jfrc_file_hold(&held, jfrc_open(directory, O_RDONLY | O_DIRECTORY, 0));
    if (fd < 0) {
        if (errno != ENOENT || rebuild->output->opts.repository)
            jfrc_output_note_error(rebuild->output, directory);
        return;
    }
    char *listing = jfrc_memory_zeroed(LISTING_BYTES);
    rebuild->chunks.failed |= !listing;
    rebuild->directory = directory;
    if (listing && !jfrc_list_directory(fd, listing, LISTING_BYTES, list_file, rebuild))
        jfrc_output_note_error(rebuild->output, directory);
    jfrc_memory_free(listing, LISTING_BYTES);
    jfrc_file_close(&held);
}

static int by_start(const void *left, const void *right)
{
    const struct stored_chunk *a = left, *b = right;
    if (a->start_ns != b->start_ns)
        return a->start_ns < b->start_ns ? -1 : 1;
    return (a->path_offset > b->path_offset) - (a->path_offset < b->path_offset);
}

/* Our own chunks are valid up to the size in their header, even if a failing disk left them unfinished. */
static void put_earlier_chunk(struct rebuild *rebuild, const char *path)
{
    struct jfrc_header header;
    if (!read_chunk(rebuild, path, UINT64_MAX, &header))
        return;
    if (header.size_bytes > rebuild->content.size || header.size_bytes <= header.metadata_offset ||
        header.metadata_offset < JFRC_HEADER_BYTES) {
        jfrc_output_note(rebuild->output, JFRC_RECOVERY_LOSS, path,
                         "this chunk is cut short, and is left out. It can be recovered by itself");
        return;
    }
    header.state = JFRC_CHUNK_COMPLETE;
    jfrc_output_put_chunk(rebuild->output, &header, rebuild->content.data + JFRC_HEADER_BYTES);
}

/* Returns the path of the open chunk, or NULL. Any later one was begun after the snapshot. */
static const char *put_earlier_chunks(struct rebuild *rebuild)
{
    const struct jfrc_progress *progress = &rebuild->snapshot->progress;
    struct stored_chunk *chunks = (struct stored_chunk *)rebuild->chunks.data;
    size_t count = rebuild->chunks.size / sizeof *chunks;
    jfrc_sort(chunks, count, sizeof *chunks, by_start);
    for (size_t i = 0; i < count && chunks[i].start_ns <= progress->start_ns; i++) {
        const char *path = (const char *)rebuild->paths.data + chunks[i].path_offset;
        if (i == 0)
            rebuild->output->first_ns = chunks[i].start_ns;
        if (chunks[i].start_ns == progress->start_ns)
            return path;
        if ((i == 0 || chunks[i].start_ns != chunks[i - 1].start_ns) && !rebuild->output->status &&
            chunks[i].end_ns >= rebuild->output->since_ns)
            put_earlier_chunk(rebuild, path);
    }
    return NULL;
}

static void add_open_chunk(struct rebuild *rebuild, struct jfrc_builder *builder, const char *path)
{
    uint64_t size = rebuild->snapshot->progress.chunk_bytes;
    struct jfrc_header header;
    if (size == 0)
        return;
    if (!path || !read_chunk(rebuild, path, size, &header)) {
        jfrc_output_note(rebuild->output, JFRC_RECOVERY_LOSS, rebuild->box_path,
                         "its repository lacks the last chunk, of %" PRIu64 " bytes", size);
        return;
    }
    builder->header.duration_ns = header.duration_ns;
    const struct jfrc_bytes *content = &rebuild->content;
    builder->refused_bytes += size - content->size +
                              jfrc_builder_add(builder, jfrc_cursor_over(content->data + JFRC_HEADER_BYTES,
                                                                         content->size - JFRC_HEADER_BYTES));
    jfrc_bytes_free(&rebuild->content);
}

static void add_data_loss(struct jfrc_builder *builder, const struct jfrc_progress *progress)
{
    const struct jfrc_type *type = jfrc_schema_find_name(builder->schema, "jdk.DataLoss");
    if (!type || progress->lost_bytes == 0)
        return;
    struct jfrc_bytes event = {0};
    jfrc_put_data_loss(&event, type,
                       builder->last_ticks > progress->start_ticks ? builder->last_ticks
                                                                   : progress->start_ticks,
                       progress->lost_bytes, progress->reported_lost_bytes + progress->lost_bytes);
    jfrc_builder_add(builder, jfrc_cursor_over(event.data, event.size));
    jfrc_bytes_free(&event);
}

static void put_last_chunk(struct rebuild *rebuild, const struct jfrc_schema *schema, const char *open_path,
                           jfrc_code_finder *find_code)
{
    const struct jfrc_snapshot *snapshot = rebuild->snapshot;
    struct jfrc_builder builder = {
        .schema = schema,
        .header = {.major = JFRC_FORMAT_MAJOR,
                   .minor = jfrc_schema_find_name(schema, "jdk.types.ChunkHeader") != NULL,
                   .start_ns = snapshot->progress.start_ns,
                   .start_ticks = snapshot->progress.start_ticks,
                   .ticks_per_second = snapshot->progress.ticks_per_second},
    };
    add_open_chunk(rebuild, &builder, open_path);
    uint64_t filed_count = builder.event_count;
    const struct jfrc_piece *pieces = (const struct jfrc_piece *)snapshot->pieces.data;
    for (size_t i = 0; i < snapshot->pieces.size / sizeof *pieces; i++)
        builder.refused_bytes += jfrc_builder_add(
            &builder, jfrc_cursor_over(snapshot->events.data + pieces[i].start, pieces[i].size));
    jfrc_output_note(rebuild->output, JFRC_RECOVERY_DONE, rebuild->box_path,
                     "process %" PRIu32 " left %" PRIu64 " events in its black box and %" PRIu64
                     " in its last chunk",
                     snapshot->pid, builder.event_count - filed_count, filed_count);
    add_data_loss(&builder, &snapshot->progress);
    jfrc_builder_add_constants(&builder, snapshot, find_code);
    jfrc_builder_finish(&builder, jfrc_cursor_over(snapshot->descriptor.data, snapshot->descriptor.size),
                        rebuild->output);
    if (builder.refused_bytes > 0)
        jfrc_output_note(rebuild->output, JFRC_RECOVERY_LOSS, rebuild->box_path,
                         "%" PRIu64
                         " bytes of it and its last chunk are damaged or of unknown types, and are left out",
                         builder.refused_bytes);
}

static void put_all(struct rebuild *rebuild, jfrc_code_finder *find_code)
{
    const struct jfrc_snapshot *snapshot = rebuild->snapshot;
    const char *open_path = put_earlier_chunks(rebuild);
    if (!snapshot->progress.is_recording) {
        jfrc_output_note(rebuild->output, JFRC_RECOVERY_DONE, rebuild->box_path,
                         "process %" PRIu32 " was not recording at its end", snapshot->pid);
        return;
    }
    if (!rebuild->output->first_ns)
        rebuild->output->first_ns = snapshot->progress.start_ns;
    struct jfrc_schema *schema = NULL;
    enum jfrc_status status = jfrc_builder_parse_schema(
        jfrc_cursor_over(snapshot->descriptor.data, snapshot->descriptor.size), &schema);
    if (status == JFRC_ERROR_MEMORY)
        rebuild->output->status = status;
    else if (snapshot->descriptor.size == 0 && snapshot->pieces.size == 0 && !snapshot->is_damaged)
        jfrc_output_note(rebuild->output, JFRC_RECOVERY_DONE, rebuild->box_path,
                         "process %" PRIu32 " had only begun to record", snapshot->pid);
    else if (status || !jfrc_is_clock_rate(snapshot->progress.ticks_per_second))
        jfrc_output_note(rebuild->output, JFRC_RECOVERY_LOSS, rebuild->box_path,
                         "its %s is missing or damaged, so its events cannot be read",
                         status ? "metadata" : "clock");
    else
        put_last_chunk(rebuild, schema, open_path, find_code);
    jfrc_schema_destroy(schema);
}

void jfrc_recover_box(struct jfrc_output *output, const char *path, const struct jfrc_snapshot *snapshot,
                      jfrc_code_finder *find_code)
{
    struct rebuild rebuild = {.output = output, .box_path = path, .snapshot = snapshot};
    if (snapshot->is_damaged)
        jfrc_output_note(output, JFRC_RECOVERY_LOSS, path, "this black box is cut short or damaged");
    if (!snapshot->pid)
        return;
    uint64_t dropped_bytes = snapshot->progress.lost_bytes + snapshot->progress.reported_lost_bytes;
    if (dropped_bytes > 0 && output->since_ns == 0)
        jfrc_output_note(output, JFRC_RECOVERY_LOSS, path,
                         "process %" PRIu32 " had to drop %" PRIu64
                         " bytes of events, which jdk.DataLoss counts",
                         snapshot->pid, dropped_bytes);
    const char *known = (const char *)snapshot->repositories.data;
    if (output->opts.repository)
        list_directory(&rebuild, output->opts.repository);
    else
        for (size_t at = 0; at < snapshot->repositories.size; at += strlen(known + at) + 1)
            list_directory(&rebuild, known + at);
    if (rebuild.chunks.failed || rebuild.paths.failed)
        output->status = JFRC_ERROR_MEMORY;
    else
        put_all(&rebuild, find_code);
    jfrc_bytes_free(&rebuild.chunks);
    jfrc_bytes_free(&rebuild.paths);
    jfrc_bytes_free(&rebuild.content);
}
