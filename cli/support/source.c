/*
 * A stack of layers. The lowest is the file; each one above is the current member of the archive that
 * the layer below holds, where a compressed stream counts as an archive of one member.
 *
 * An error ends the layer that has it, and those above see only an early end. So the lowest error is the
 * cause, and an archive goes on with its next member after an error above it.
 */
#include "support/source.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "support/buffer.h"
#include "support/gzip.h"
#include "support/kept.h"

enum {
    MAX_ARCHIVES = 3,
    MAX_LAYERS = 12,
    MAGIC_BYTES = 4,
    BLOCK_BYTES = 64 * 1024,
    MAX_HEAD_BYTES = 2 * ZSTD_BLOCKSIZE_MAX,
};

static const char black_box_magic[] = "JFRCORE", zstd_magic[] = "\x28\xb5\x2f\xfd";

struct layer {
    struct source *source;
    struct archive *archive; /* this or `gzip`; neither for the file itself */
    struct gzip *gzip;
    bool is_compression;
    bool is_member; /* of a zip or tar file */
    bool is_last;   /* no member follows */
    struct buffer name;
    bool is_named_jfr;
    bool is_found; /* one of many, which need not all be recordings */
    struct buffer error;
    bool is_error_told;
    la_int64_t failed_at; /* where the last member that had no header was */
    /* Read to tell what the layer holds, and given again to whoever reads on. */
    struct buffer head;
    size_t head_given;
    char *block; /* for the archive above */
};

struct source {
    int file;
    const char *copy; /* the path to open in place of the name, or NULL */
    bool is_regular;
    bool is_mapped;
    bool is_started;
    uint64_t position;
    struct layer layers[MAX_LAYERS];
    size_t top;
    struct jfrc_reader *reader; /* of the top layer */
    struct buffer complaint;    /* waiting to be handed over */
};

static bool is_named_jfr(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && strcmp(dot, ".jfr") == 0;
}

static void note_error(struct layer *layer, const char *text)
{
    if (layer->error.size == 0)
        put(&layer->error, text && *text ? text : "the compressed data is damaged");
}

static size_t read_past_head(struct layer *layer, void *buffer, size_t capacity)
{
    if (layer->gzip) {
        const char *error;
        size_t count = gzip_read(layer->gzip, buffer, capacity, &error);
        if (count == 0 && error)
            note_error(layer, error);
        return count;
    }
    ssize_t result = layer->archive ? archive_read_data(layer->archive, buffer, capacity)
                                    : TEMP_FAILURE_RETRY(read(layer->source->file, buffer, capacity));
    if (result < 0) {
        note_error(layer, layer->archive ? archive_error_string(layer->archive) : strerror(errno));
        layer->is_last |= result == ARCHIVE_FATAL;
        return 0;
    }
    if (!layer->archive)
        layer->source->position += (size_t)result;
    return (size_t)result;
}

static enum jfrc_status read_layer(void *context, void *buffer, size_t capacity, size_t *count)
{
    struct layer *layer = context;
    size_t held = layer->head.size - layer->head_given;
    if (held > 0) {
        *count = held < capacity ? held : capacity;
        memcpy(buffer, layer->head.data + layer->head_given, *count);
        layer->head_given += *count;
        return JFRC_OK;
    }
    *count = layer->error.size > 0 ? 0 : read_past_head(layer, buffer, capacity);
    return layer->error.size > 0 ? JFRC_ERROR_TRUNCATED : JFRC_OK;
}

static la_ssize_t feed_archive(struct archive *archive, void *context, const void **block)
{
    (void)archive;
    struct layer *layer = context;
    size_t count;
    *block = layer->block;
    read_layer(layer, layer->block, BLOCK_BYTES, &count);
    return (la_ssize_t)count;
}

static bool extend_head(struct layer *layer, size_t most_bytes)
{
    size_t count =
        layer->error.size > 0 ? 0 : read_past_head(layer, buffer_room(&layer->head, most_bytes), most_bytes);
    layer->head.size += count;
    return count > 0;
}

static void read_head(struct layer *layer)
{
    layer->head.size = layer->head_given = 0;
    while (layer->head.size < sizeof black_box_magic &&
           extend_head(layer, sizeof black_box_magic - layer->head.size))
        continue;
}

static bool starts_with(const struct layer *layer, const char *magic, size_t size)
{
    return layer->head.size >= size && memcmp(layer->head.data, magic, size) == 0;
}

/* Of lz4 or zstd. */
static bool starts_with_skippable_frame(const struct layer *layer)
{
    return layer->head.size >= MAGIC_BYTES && layer->head.data[0] >> 4 == 5 &&
           memcmp(layer->head.data + 1, "\x2a\x4d\x18", 3) == 0;
}

enum packed {
    PACKED_RECORDING, /* or too damaged to tell */
    PACKED_OTHER,
    PACKED_NOTHING,
};

/* Makes the head as long as it takes to see through zstd. */
static enum packed look_inside(struct layer *layer)
{
    char magic[MAGIC_BYTES];
    ZSTD_DCtx *context = allocated(ZSTD_createDCtx());
    ZSTD_outBuffer out = {magic, sizeof magic, 0};
    ZSTD_inBuffer in = {0};
    size_t result = 1; /* 0 between frames */
    while (out.pos < out.size && !ZSTD_isError(result) && in.pos < MAX_HEAD_BYTES &&
           (in.pos < layer->head.size || extend_head(layer, BLOCK_BYTES))) {
        in = (ZSTD_inBuffer){layer->head.data, layer->head.size, in.pos};
        result = ZSTD_decompressStream(context, &out, &in);
    }
    ZSTD_freeDCtx(context);
    if (out.pos == out.size)
        return memcmp(magic, "FLR", sizeof magic) == 0 ? PACKED_RECORDING : PACKED_OTHER;
    return result == 0 && out.pos == 0 && in.pos < MAX_HEAD_BYTES ? PACKED_NOTHING : PACKED_RECORDING;
}

/*
 * The library undoes zstd itself, and unlike libarchive it keeps all that precedes a cut. It also has
 * the words for an input too short to be anything.
 */
static bool is_for_library(struct layer *layer)
{
    return layer->head.size < MAGIC_BYTES || starts_with(layer, "FLR", 4) ||
           (starts_with(layer, zstd_magic, 4) && look_inside(layer) != PACKED_OTHER);
}

/* As the note that a black box leaves. */
static bool is_only_a_remark(struct layer *layer)
{
    return layer->is_found && !layer->is_named_jfr && starts_with_skippable_frame(layer) &&
           look_inside(layer) == PACKED_NOTHING;
}

/* xz, bzip2, lz4 old and new, or zstd. */
static bool is_compressed(const struct layer *layer)
{
    return starts_with(layer, "\xfd\x37zXZ", 5) || starts_with(layer, "BZh", 3) ||
           starts_with(layer, "\x02\x21\x4c\x18", 4) || starts_with(layer, "\x04\x22\x4d\x18", 4) ||
           starts_with(layer, zstd_magic, 4) || starts_with_skippable_frame(layer);
}

static struct layer *lowest_failed(struct source *source)
{
    for (size_t i = 0; i <= source->top; i++) {
        if (source->layers[i].error.size > 0)
            return &source->layers[i];
    }
    return NULL;
}

/* Returns false if no layer has an error. Each is told once. */
static bool complain_of_error(struct source *source, const char *before)
{
    struct layer *failed = lowest_failed(source);
    if (failed && !failed->is_error_told) {
        put_format(&source->complaint, "%s: %s", before, buffer_text(&failed->error));
        failed->is_error_told = true;
    }
    return failed != NULL;
}

static const char *path_of(struct source *source)
{
    return source->copy ? source->copy : buffer_text(&source->layers[0].name);
}

static struct jfrc_metadata_cache *metadata_cache;

static void create_cache(void)
{
    jfrc_metadata_cache_create(&metadata_cache); /* without it, each reader has its own */
}

struct jfrc_reader_opts reader_options(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_cache);
    return (struct jfrc_reader_opts){.struct_size = sizeof(struct jfrc_reader_opts),
                                     .metadata_cache = metadata_cache};
}

static void open_reader(struct source *source)
{
    struct jfrc_reader_opts opts = reader_options();
    struct layer *layer = &source->layers[source->top];
    source->is_mapped = source->top == 0 && source->is_regular && starts_with(layer, "F", 1);
    enum jfrc_status status = source->is_mapped
                                  ? jfrc_reader_open(path_of(source), &opts, &source->reader)
                                  : jfrc_reader_open_stream(read_layer, layer, &opts, &source->reader);
    if (status) {
        note_error(layer, status == JFRC_ERROR_IO ? strerror(errno) : jfrc_status_text(status));
        complain_of_error(source, "cannot be read");
    }
}

/* Compressions and archives get a layer each, so that the checksum around a tar file can be reached. */
static void open_archive(struct source *source, struct layer *layer, struct layer *below)
{
    struct archive *archive = layer->archive = allocated(archive_read_new());
    if (layer->is_compression) {
        archive_read_support_filter_lz4(archive);
        archive_read_support_filter_zstd(archive);
        archive_read_support_filter_xz(archive);
        archive_read_support_filter_bzip2(archive);
    } else {
        archive_read_support_format_zip(archive);
        archive_read_support_format_tar(archive);
    }
    archive_read_support_format_raw(archive);
    if (!below->block)
        below->block = allocated(malloc(BLOCK_BYTES));
    /* A zip file's directory is at its end, so it helps to be able to seek. */
    bool can_seek = below == source->layers && source->is_regular && lseek(source->file, 0, SEEK_SET) == 0;
    int result = can_seek ? archive_read_open_fd(archive, source->file, BLOCK_BYTES)
                          : archive_read_open(archive, below, NULL, feed_archive, NULL);
    if (result < ARCHIVE_WARN) {
        note_error(layer, archive_error_string(archive));
        layer->is_last = true;
    }
}

static void push_layer(struct source *source)
{
    struct layer *below = &source->layers[source->top];
    struct layer *layer = &source->layers[++source->top];
    bool is_gzip = starts_with(below, "\x1f\x8b", 2);
    *layer = (struct layer){
        .source = source,
        .is_compression = is_gzip || is_compressed(below),
        .is_named_jfr = below->is_named_jfr,
        .is_found = below->is_found,
    };
    put(&layer->name, buffer_text(&below->name));
    if (is_gzip)
        layer->gzip = gzip_create(read_layer, below);
    else
        open_archive(source, layer, below);
}

static void pop_layer(struct source *source)
{
    struct layer *layer = &source->layers[source->top--];
    archive_read_free(layer->archive);
    gzip_destroy(layer->gzip);
    buffer_free(&layer->name);
    buffer_free(&layer->head);
    buffer_free(&layer->error);
    free(layer->block);
}

/* Decides what the top layer holds, and opens it. */
static void enter_layer(struct source *source, bool may_be_wrapped)
{
    struct layer *layer = &source->layers[source->top];
    read_head(layer);
    if (layer->head.size < MAGIC_BYTES && complain_of_error(source, "cannot be read"))
        return;
    if (is_only_a_remark(layer))
        return;
    if (starts_with(layer, black_box_magic, sizeof black_box_magic))
        put(&source->complaint, "this is a black box, not a recording; 'jfrc recover' makes one of it");
    else if (is_for_library(layer) || !may_be_wrapped)
        open_reader(source);
    else if (source->top + 1 < MAX_LAYERS)
        push_layer(source);
    else
        put_format(&source->complaint, "it is wrapped more than %d times", MAX_LAYERS - 1);
}

/* A checksum comes after the end of the archive that it covers. */
static void read_to_end(struct layer *layer)
{
    for (size_t count = 1; count > 0;)
        read_layer(layer, layer->block, BLOCK_BYTES, &count);
}

static void enter_member(struct source *source, struct archive_entry *entry)
{
    struct layer *layer = &source->layers[source->top];
    layer->is_member = layer->is_found = true;
    size_t depth = 0;
    for (size_t i = 0; i <= source->top; i++)
        depth += source->layers[i].is_member;
    if (depth > MAX_ARCHIVES) {
        put_format(&source->complaint, "archives are nested more than %d deep", MAX_ARCHIVES);
        layer->is_last = true;
        return;
    }
    const char *path = archive_entry_pathname(entry) ? archive_entry_pathname(entry) : "?";
    put_format(&layer->name, "(%s)", path);
    layer->is_named_jfr = is_named_jfr(path);
    if (archive_entry_filetype(entry) == AE_IFREG && basename(path)[0] != '.')
        enter_layer(source, true);
}

/* Moves the top layer to its archive's next member, or removes the layer. */
static void next_member(struct source *source)
{
    struct layer *layer = &source->layers[source->top];
    struct layer *below = layer - 1;
    if (lowest_failed(source) == layer && !layer->is_error_told) {
        complain_of_error(source, "cannot be read");
        return;
    }
    if (layer->is_last) {
        pop_layer(source);
        return;
    }
    layer->error.size = layer->name.size = 0;
    layer->is_error_told = false;
    put(&layer->name, buffer_text(&below->name));
    struct archive_entry *entry = NULL;
    int result = layer->gzip ? ARCHIVE_OK : archive_read_next_header(layer->archive, &entry);
    if (result == ARCHIVE_EOF) {
        layer->is_last = true;
        if (source->top > 1)
            read_to_end(below);
    } else if (result < ARCHIVE_WARN || result == ARCHIVE_RETRY) {
        /* After ARCHIVE_FAILED only this member is lost. A failure that repeats itself is the end. */
        la_int64_t position = archive_filter_bytes(layer->archive, 0);
        layer->is_last = result != ARCHIVE_FAILED || position == layer->failed_at;
        layer->failed_at = position;
        note_error(layer, archive_error_string(layer->archive));
    } else if (layer->gzip || archive_format(layer->archive) == ARCHIVE_FORMAT_RAW) {
        layer->is_last = true;
        enter_layer(source,
                    layer->is_compression && (layer->gzip || archive_filter_count(layer->archive) > 1));
    } else {
        enter_member(source, entry);
    }
}

/* What is wrong with a file that is no recording is not our business, but a broken archive around it is. */
static void excuse_errors(struct source *source)
{
    for (struct layer *layer = &source->layers[source->top]; layer > source->layers; layer--) {
        layer->is_error_told |= layer->error.size > 0 && !(layer->is_member && layer->is_last);
        if (layer->is_member)
            break;
    }
}

static void close_reader(struct source *source)
{
    struct layer *layer = &source->layers[source->top];
    const struct jfrc_problem *problem = jfrc_reader_problem(source->reader);
    bool is_other_content = problem && problem->status == JFRC_ERROR_FORMAT && problem->offset == 0 &&
                            strstr(problem->text, "not a flight recording");
    /* A JVM creates a chunk's file a moment before it writes to it. */
    bool claims_to_be_recording = layer->head.size > 0 && layer->is_named_jfr;
    char place[32];
    snprintf(place, sizeof place, "offset %" PRIu64, problem ? problem->offset : 0);
    if (is_other_content && layer->is_found && !claims_to_be_recording)
        excuse_errors(source);
    else if (problem && !complain_of_error(source, place))
        put_format(&source->complaint, "%s%s%s", problem->offset ? place : "", problem->offset ? ": " : "",
                   problem->text);
    jfrc_reader_destroy(source->reader);
    source->reader = NULL;
}

static void start(struct source *source)
{
    source->is_started = true;
    if (source->file < 0)
        source->file = open(path_of(source), O_RDONLY | O_CLOEXEC);
    struct stat about;
    if (source->file < 0 || fstat(source->file, &about) != 0) {
        put(&source->complaint, strerror(errno));
        return;
    }
    source->is_regular = source->file != STDIN_FILENO && S_ISREG(about.st_mode);
    enter_layer(source, true);
}

static uint64_t position_after(const struct source *source, const struct jfrc_chunk *chunk)
{
    if (chunk && source->is_mapped)
        return jfrc_chunk_info(chunk)->offset + jfrc_chunk_info(chunk)->input_size_bytes;
    return source->is_regular ? (uint64_t)lseek(source->file, 0, SEEK_CUR) : source->position;
}

bool source_next(struct source *source, struct piece *piece)
{
    struct jfrc_chunk *chunk = NULL;
    while (!chunk && source->complaint.size == 0) {
        if (!source->is_started)
            start(source);
        else if (source->reader && !(chunk = jfrc_reader_next(source->reader)))
            close_reader(source);
        else if (!chunk && source->top > 0)
            next_member(source);
        else if (!chunk && (!complain_of_error(source, "cannot be read") || source->complaint.size == 0))
            return false;
    }
    *piece = (struct piece){
        .name = allocated(strdup(buffer_text(&source->layers[source->top].name))),
        .chunk = chunk,
        .complaint = chunk ? NULL : allocated(strdup(buffer_text(&source->complaint))),
        .position = position_after(source, chunk),
    };
    source->complaint.size = 0;
    return true;
}

struct source *source_create(const char *path, bool is_found)
{
    struct source *source = allocated(calloc(1, sizeof *source));
    bool is_standard_input = strcmp(path, "-") == 0;
    source->copy = kept_copy(path);
    source->file = is_standard_input && !source->copy ? STDIN_FILENO : -1;
    source->layers[0].source = source;
    source->layers[0].is_found = is_found;
    source->layers[0].is_named_jfr = is_named_jfr(path);
    put(&source->layers[0].name, is_standard_input ? "standard input" : path);
    return source;
}

void source_destroy(struct source *source)
{
    if (!source)
        return;
    jfrc_reader_destroy(source->reader);
    while (source->top > 0)
        pop_layer(source);
    buffer_free(&source->layers[0].name);
    buffer_free(&source->layers[0].head);
    buffer_free(&source->layers[0].error);
    free(source->layers[0].block);
    if (source->file > STDIN_FILENO)
        close(source->file);
    buffer_free(&source->complaint);
    free(source);
}
