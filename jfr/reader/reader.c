/* Cuts an input into chunks. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "jfr/format/sized.h"
#include "jfr/reader/chunk.h"
#include "jfr/reader/legacy.h"

enum {
    READ_AHEAD_BYTES = 64 * 1024,
};

static const char magic[4] = "FLR";

struct jfrc_reader {
    struct jfrc_input input;
    struct jfrc_problem_slot problem;
    struct jfrc_metadata_cache *cache;
    bool is_live;
    bool has_ended;
};

static enum jfrc_status create(struct jfrc_input input, const struct jfrc_reader_opts *their_opts,
                               struct jfrc_reader **out)
{
    struct jfrc_reader_opts opts;
    bool is_valid = jfrc_read_sized(&opts, sizeof opts, their_opts);
    struct jfrc_reader *reader = is_valid ? calloc(1, sizeof *reader) : NULL;
    if (!reader) {
        jfrc_input_close(&input);
        return is_valid ? JFRC_ERROR_MEMORY : JFRC_ERROR_ARGUMENT;
    }
    reader->input = input;
    reader->input.max_window_bytes = opts.max_chunk_bytes ? opts.max_chunk_bytes : (uint64_t)4 << 30;
    reader->is_live = opts.is_live;
    enum jfrc_status status = jfrc_input_start(&reader->input);
    if (opts.metadata_cache)
        reader->cache = jfrc_metadata_cache_acquire(opts.metadata_cache);
    else if (!status)
        status = jfrc_metadata_cache_create(&reader->cache);
    if (status) {
        int cause = errno;
        jfrc_reader_destroy(reader);
        errno = cause;
        return status;
    }
    *out = reader;
    return JFRC_OK;
}

enum jfrc_status jfrc_reader_open(const char *path, const struct jfrc_reader_opts *opts,
                                  struct jfrc_reader **out)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    return file < 0 ? JFRC_ERROR_IO : create((struct jfrc_input){.file = file}, opts, out);
}

enum jfrc_status jfrc_reader_open_memory(const void *data, size_t size, const struct jfrc_reader_opts *opts,
                                         struct jfrc_reader **out)
{
    if (!data && size)
        return JFRC_ERROR_ARGUMENT;
    return create((struct jfrc_input){.file = -1, .memory = data ? data : "", .size_bytes = size}, opts, out);
}

enum jfrc_status jfrc_reader_open_stream(jfrc_read_fn *read, void *context,
                                         const struct jfrc_reader_opts *opts, struct jfrc_reader **out)
{
    if (!read)
        return JFRC_ERROR_ARGUMENT;
    return create((struct jfrc_input){.file = -1, .read = read, .context = context}, opts, out);
}

void jfrc_reader_destroy(struct jfrc_reader *reader)
{
    if (!reader)
        return;
    jfrc_input_close(&reader->input);
    jfrc_metadata_cache_destroy(reader->cache);
    free(reader);
}

const struct jfrc_problem *jfrc_reader_problem(const struct jfrc_reader *reader)
{
    const struct jfrc_problem *own = jfrc_problem_get(&reader->problem);
    return own ? own : jfrc_problem_get(&reader->input.failure);
}

/* False at the end of the input, or with a problem. */
static bool read_header(struct jfrc_reader *reader, struct jfrc_header *header)
{
    struct jfrc_input *input = &reader->input;
    struct jfrc_problem_slot *problem = &reader->problem;
    uint8_t bytes[JFRC_HEADER_BYTES];
    size_t count = jfrc_input_copy(input, 0, bytes, sizeof bytes);
    if (count < JFRC_HEADER_BYTES && (reader->is_live || jfrc_problem_get(&input->failure)))
        return false;
    if (count == 0) {
        if (input->offset == 0)
            jfrc_problem_set(problem, JFRC_ERROR_FORMAT, 0, "not a flight recording: it is empty");
    } else if (memcmp(bytes, magic, count < sizeof magic ? count : sizeof magic) != 0) {
        jfrc_problem_set(problem, JFRC_ERROR_FORMAT, input->offset, "%s",
                         input->offset ? "what follows the last chunk is not a chunk"
                                       : "not a flight recording: it does not start with \"FLR\"");
    } else if (count < JFRC_HEADER_BYTES || !jfrc_header_decode(bytes, header)) {
        jfrc_problem_set(problem, JFRC_ERROR_TRUNCATED, input->offset, "cut short inside a chunk's header");
    } else if (header->major != 1 && header->major != 2 && (header->major != 0 || header->minor != 9)) {
        jfrc_problem_set(problem, JFRC_ERROR_UNSUPPORTED, input->offset,
                         "format %u.%u is not supported; 0.9, 1.0, 2.0 and 2.1 are", header->major,
                         header->minor);
    } else {
        return true;
    }
    return false;
}

/* True for a believable header, other than the copy of `own` that a checkpoint holds after its length. */
static bool starts_other_chunk(const uint8_t *at, const struct jfrc_header *own)
{
    struct jfrc_header header;
    return jfrc_header_decode(at, &header) && (header.major == 1 || header.major == 2) && header.minor < 16 &&
           header.ticks_per_second > 0 && header.ticks_per_second < (uint64_t)1 << 48 &&
           !(at[-1] == JFRC_HEADER_BYTES && header.start_ticks == own->start_ticks);
}

/* Where the next chunk starts, searching up to `limit`; else that limit, or the end of the input. */
static size_t find_next_chunk(struct jfrc_input *input, const struct jfrc_header *own, uint64_t limit)
{
    for (size_t from = JFRC_HEADER_BYTES;;) {
        uint64_t wanted = (uint64_t)from + from / 4 + READ_AHEAD_BYTES;
        if (input->read && from + JFRC_HEADER_BYTES <= input->max_window_bytes &&
            wanted > input->max_window_bytes)
            wanted = input->max_window_bytes;
        size_t held = jfrc_input_peek(input, wanted);
        for (; from + JFRC_HEADER_BYTES <= held && from < limit; from++) {
            if (input->window[from] == 'F' && starts_other_chunk(input->window + from, own))
                return from;
        }
        if (held < wanted || from >= limit)
            return held < limit ? held : (size_t)limit;
    }
}

/*
 * A writer appends records before it publishes them, so an unfinished chunk may be longer than its
 * header says. A cut one is shorter, and files get joined without anyone noticing: so a size is believed
 * only if the input ends there or goes on with a chunk.
 */
static size_t measure_chunk(struct jfrc_input *input, const struct jfrc_header *header, bool is_unfinished)
{
    if (is_unfinished)
        return find_next_chunk(input, header, UINT64_MAX);
    uint64_t size = header->size_bytes;
    size_t held = jfrc_input_peek(input, size < UINT64_MAX - sizeof magic ? size + sizeof magic : size);
    uint8_t next[sizeof magic];
    if (held == size ||
        (held > size && memcmp(next, magic, jfrc_input_copy(input, size, next, held - (size_t)size)) == 0))
        return (size_t)size;
    return find_next_chunk(input, header, size);
}

/*
 * The writer marks a header while it changes it, and then counts up its state. So two equal readings without
 * the mark are whole. The fences keep the readings apart, and the records after them.
 */
static bool read_flushed_header(struct jfrc_input *input, struct jfrc_header *header)
{
    uint8_t copy[JFRC_HEADER_BYTES];
    if (jfrc_input_peek(input, sizeof copy) < sizeof copy)
        return false;
    memcpy(copy, input->window, sizeof copy);
    atomic_thread_fence(memory_order_acquire);
    bool is_steady = memcmp(copy, input->window, sizeof copy) == 0;
    atomic_thread_fence(memory_order_acquire);
    return is_steady && jfrc_header_decode(copy, header) && header->state != JFRC_CHUNK_UPDATING &&
           header->size_bytes > JFRC_HEADER_BYTES &&
           jfrc_input_peek(input, header->size_bytes) == header->size_bytes;
}

static struct jfrc_chunk *take_chunk(struct jfrc_reader *reader, size_t size)
{
    struct jfrc_input *input = &reader->input;
    struct jfrc_chunk *chunk = calloc(1, sizeof *chunk);
    if (!chunk || !(chunk->start = jfrc_input_take(input, size, &chunk->holding))) {
        free(chunk);
        jfrc_problem_set(&reader->problem, JFRC_ERROR_MEMORY, input->offset, "out of memory");
        return NULL;
    }
    return chunk;
}

/* For the chunk that was just taken. */
static void describe(struct jfrc_chunk *chunk, const struct jfrc_reader *reader,
                     const struct jfrc_header *header, size_t size)
{
    chunk->header = *header;
    chunk->cache = jfrc_metadata_cache_acquire(reader->cache);
    chunk->clock = (struct jfrc_clock){
        .start_ns = (int64_t)header->start_ns,
        .start_ticks = (int64_t)header->start_ticks,
        .ticks_per_second = (int64_t)header->ticks_per_second,
    };
    chunk->info = (struct jfrc_chunk_details){
        .bytes = chunk->start,
        .size_bytes = size,
        .offset = reader->input.offset - size,
        .clock = chunk->clock,
        .duration_ns = (int64_t)header->duration_ns,
        .major = header->major,
        .minor = header->minor,
        .input_bytes = chunk->start,
        .input_size_bytes = size,
        .is_final = header->major == 2 && header->flags & JFRC_CHUNK_FLAG_FINAL,
    };
    chunk->end = chunk->start + size;
}

static struct jfrc_chunk *next_legacy_chunk(struct jfrc_reader *reader)
{
    uint64_t offset = reader->input.offset;
    size_t size = jfrc_legacy_measure(&reader->input);
    if (size == 0 && !reader->is_live && !jfrc_problem_get(&reader->input.failure))
        jfrc_problem_set(&reader->problem, JFRC_ERROR_TRUNCATED, offset,
                         "a chunk of format 0.9 is cut short or unfinished; without the metadata at its end "
                         "none of its events can be read");
    struct jfrc_chunk *chunk = size ? take_chunk(reader, size) : NULL;
    if (!chunk)
        return NULL;
    const uint8_t *original = chunk->start;
    enum jfrc_status status = jfrc_legacy_convert(original, size, offset, &chunk->converted, &chunk->problem);
    if (status) {
        jfrc_problem_set(&reader->problem, status, offset, "the metadata of a chunk of format 0.9 %s",
                         jfrc_metadata_failure(status));
        jfrc_chunk_destroy(chunk);
        return NULL;
    }
    struct jfrc_header header;
    jfrc_header_decode(chunk->start = chunk->converted.data, &header);
    describe(chunk, reader, &header, chunk->converted.size);
    chunk->info.offset = offset;
    chunk->info.major = 0;
    chunk->info.minor = 9;
    chunk->info.input_bytes = original;
    chunk->info.input_size_bytes = size;
    return chunk;
}

struct jfrc_chunk *jfrc_reader_next(struct jfrc_reader *reader)
{
    struct jfrc_input *input = &reader->input;
    struct jfrc_header header;
    if (reader->has_ended || jfrc_problem_get(&reader->problem) || !read_header(reader, &header))
        return NULL;
    if (header.major == 0)
        return next_legacy_chunk(reader);
    if (reader->is_live && !read_flushed_header(input, &header))
        return NULL;

    /* Format 2.0 has no state byte: there, a chunk is unfinished until its size is filled in. */
    bool is_unfinished =
        header.size_bytes <= JFRC_HEADER_BYTES || (header.state != JFRC_CHUNK_COMPLETE && header.major == 2);
    size_t size = reader->is_live ? (size_t)header.size_bytes : measure_chunk(input, &header, is_unfinished);
    reader->has_ended = reader->is_live && is_unfinished;
    const struct jfrc_problem *failure = jfrc_problem_get(&input->failure);
    bool is_whole = !is_unfinished && size == header.size_bytes;
    if (failure && failure->status != JFRC_ERROR_TRUNCATED && !is_whole && size == input->window_bytes) {
        jfrc_problem_set(&reader->problem, failure->status, failure->offset, "%s", failure->text);
        return NULL;
    }
    struct jfrc_chunk *chunk = take_chunk(reader, size);
    if (!chunk)
        return NULL;
    chunk->is_unfinished = is_unfinished && !reader->is_live;
    describe(chunk, reader, &header, size);
    chunk->info.is_unfinished = is_unfinished;
    return chunk;
}
