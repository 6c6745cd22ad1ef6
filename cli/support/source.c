/*
 * A stack of layers. The lowest is the file; each one above is the current member of the archive that
 * the layer below holds, where a compressed stream counts as an archive of one member.
 */
#include "support/source.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/buffer.h"
#include "support/kept.h"

enum {
    MAX_LAYERS = 4,
    BLOCK_BYTES = 64 * 1024,
};

struct layer {
    struct source *source;
    struct archive *archive; /* NULL for the file itself */
    struct buffer name;
    bool is_named_jfr;
    bool is_found;         /* one of many, which need not all be recordings */
    unsigned char head[4]; /* read to tell what the layer holds, and given again to whoever reads on */
    size_t head_bytes;
    size_t head_given;
    char block[BLOCK_BYTES];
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
    struct buffer read_error;   /* the first; the layers above it see only an early end */
    struct buffer complaint;    /* waiting to be handed over */
};

static bool is_named_jfr(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && strcmp(dot, ".jfr") == 0;
}

static enum jfrc_status note_read_error(struct source *source, const char *text)
{
    if (source->read_error.size == 0)
        put(&source->read_error, text && *text ? text : "the compressed data is damaged");
    return JFRC_ERROR_TRUNCATED;
}

static enum jfrc_status read_layer(void *context, void *buffer, size_t capacity, size_t *count)
{
    struct layer *layer = context;
    if (layer->head_given < layer->head_bytes) {
        *(unsigned char *)buffer = layer->head[layer->head_given++];
        *count = 1;
        return JFRC_OK;
    }
    ssize_t result = layer->archive ? archive_read_data(layer->archive, buffer, capacity)
                                    : TEMP_FAILURE_RETRY(read(layer->source->file, buffer, capacity));
    *count = result < 0 ? 0 : (size_t)result;
    if (result < 0)
        return note_read_error(layer->source,
                               layer->archive ? archive_error_string(layer->archive) : strerror(errno));
    if (!layer->archive)
        layer->source->position += *count;
    return JFRC_OK;
}

static la_ssize_t feed_archive(struct archive *archive, void *context, const void **block)
{
    (void)archive;
    struct layer *layer = context;
    size_t count;
    *block = layer->block;
    return read_layer(layer, layer->block, sizeof layer->block, &count) ? -1 : (la_ssize_t)count;
}

static void read_head(struct layer *layer)
{
    size_t have = 0;
    layer->head_bytes = layer->head_given = 0;
    for (size_t count = 1; have < sizeof layer->head && count > 0; have += count)
        read_layer(layer, layer->head + have, sizeof layer->head - have, &count);
    layer->head_bytes = have;
}

/*
 * The library undoes zstd itself, and unlike libarchive it keeps all that precedes a cut. It also has
 * the words for an input too short to be anything.
 */
static bool is_for_library(const struct layer *layer)
{
    return layer->head_bytes < sizeof layer->head || memcmp(layer->head, "FLR", 4) == 0 ||
           memcmp(layer->head, "\x28\xb5\x2f\xfd", 4) == 0;
}

static void complain_of_error(struct source *source)
{
    put_format(&source->complaint, "cannot be read: %s", buffer_text(&source->read_error));
}

static const char *path_of(struct source *source)
{
    return source->copy ? source->copy : buffer_text(&source->layers[0].name);
}

static void open_reader(struct source *source)
{
    struct layer *layer = &source->layers[source->top];
    source->is_mapped = source->top == 0 && source->is_regular && layer->head[0] == 'F';
    enum jfrc_status status = source->is_mapped
                                  ? jfrc_reader_open(path_of(source), NULL, &source->reader)
                                  : jfrc_reader_open_stream(read_layer, layer, NULL, &source->reader);
    if (status) {
        note_read_error(source, status == JFRC_ERROR_IO ? strerror(errno) : jfrc_status_text(status));
        complain_of_error(source);
    }
}

static void open_archive(struct source *source)
{
    struct layer *below = &source->layers[source->top];
    struct archive *archive = allocated(archive_read_new());
    archive_read_support_filter_gzip(archive);
    archive_read_support_filter_lz4(archive);
    archive_read_support_filter_zstd(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_bzip2(archive);
    archive_read_support_format_zip(archive);
    archive_read_support_format_tar(archive);
    archive_read_support_format_raw(archive);
    /* A zip file's directory is at its end, so it helps to be able to seek. */
    bool can_seek = source->top == 0 && source->is_regular && lseek(source->file, 0, SEEK_SET) == 0;
    int result = can_seek ? archive_read_open_fd(archive, source->file, BLOCK_BYTES)
                          : archive_read_open(archive, below, NULL, feed_archive, NULL);
    if (result < ARCHIVE_WARN) {
        note_read_error(source, archive_error_string(archive));
        complain_of_error(source);
        archive_read_free(archive);
        return;
    }
    source->layers[++source->top].archive = archive;
}

/* Decides what the top layer holds, and opens it. */
static void enter_layer(struct source *source, bool may_be_wrapped)
{
    struct layer *layer = &source->layers[source->top];
    layer->source = source;
    read_head(layer);
    if (source->read_error.size > 0)
        complain_of_error(source);
    else if (is_for_library(layer) || !may_be_wrapped)
        open_reader(source);
    else if (source->top + 1 < MAX_LAYERS)
        open_archive(source);
    else
        put_format(&source->complaint, "archives are nested more than %d deep", MAX_LAYERS - 1);
}

/* Moves the top layer to its archive's next member, or removes the layer. */
static void next_member(struct source *source)
{
    struct layer *layer = &source->layers[source->top];
    struct layer *below = layer - 1;
    struct archive_entry *entry;
    int result = source->read_error.size > 0 ? ARCHIVE_EOF : archive_read_next_header(layer->archive, &entry);
    if (result == ARCHIVE_EOF || result < ARCHIVE_WARN || result == ARCHIVE_RETRY) {
        if (result != ARCHIVE_EOF) {
            note_read_error(source, archive_error_string(layer->archive));
            complain_of_error(source);
        }
        archive_read_free(layer->archive);
        source->top--;
        return;
    }

    bool is_stream = archive_format(layer->archive) == ARCHIVE_FORMAT_RAW;
    layer->is_found = below->is_found || !is_stream;
    layer->name.size = 0;
    put(&layer->name, buffer_text(&below->name));
    if (is_stream) {
        layer->is_named_jfr = below->is_named_jfr;
        enter_layer(source, false); /* libarchive has undone every compression that it knows */
        return;
    }
    const char *path = archive_entry_pathname(entry) ? archive_entry_pathname(entry) : "?";
    put_format(&layer->name, "(%s)", path);
    layer->is_named_jfr = is_named_jfr(path);
    if (archive_entry_filetype(entry) == AE_IFREG && basename(path)[0] != '.')
        enter_layer(source, true);
}

static void close_reader(struct source *source)
{
    struct layer *layer = &source->layers[source->top];
    const struct jfrc_problem *problem = jfrc_reader_problem(source->reader);
    bool is_other_content = problem && problem->status == JFRC_ERROR_FORMAT && problem->offset == 0 &&
                            strstr(problem->text, "not a flight recording");
    /* A JVM creates a chunk's file a moment before it writes to it. */
    bool claims_to_be_recording = layer->head_bytes > 0 && layer->is_named_jfr;
    if (problem && source->read_error.size > 0)
        put_format(&source->complaint, "offset %" PRIu64 ": %s", problem->offset,
                   buffer_text(&source->read_error));
    else if (problem && problem->offset > 0)
        put_format(&source->complaint, "offset %" PRIu64 ": %s", problem->offset, problem->text);
    else if (problem && (!is_other_content || !layer->is_found || claims_to_be_recording))
        put(&source->complaint, problem->text);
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
        return jfrc_chunk_info(chunk)->offset + jfrc_chunk_info(chunk)->size_bytes;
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
        else if (!chunk)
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
    for (; source->top > 0; source->top--)
        archive_read_free(source->layers[source->top].archive);
    for (size_t i = 0; i < MAX_LAYERS; i++)
        buffer_free(&source->layers[i].name);
    if (source->file > STDIN_FILENO)
        close(source->file);
    buffer_free(&source->read_error);
    buffer_free(&source->complaint);
    free(source);
}
