#include "jfr/reader/input.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "jfr/reader/unpack.h"

enum {
    FIRST_BUFFER_BYTES = 256 * 1024,
};

void jfrc_holding_release(struct jfrc_holding *holding)
{
    if (holding->is_mapping)
        munmap(holding->base, holding->size_bytes);
    else
        free(holding->base);
    *holding = (struct jfrc_holding){0};
}

static void fail(struct jfrc_input *input, enum jfrc_status status)
{
    uint64_t offset = input->offset + input->window_bytes;
    const char *zstd = input->unpack ? jfrc_unpack_error(input->unpack) : NULL;
    if (zstd)
        jfrc_problem_set(&input->failure, status, offset, "zstd: %s", zstd);
    else if (status == JFRC_ERROR_IO && input->file >= 0)
        jfrc_problem_set(&input->failure, status, offset, "%s", strerror(errno));
    else if (status == JFRC_ERROR_LIMIT)
        jfrc_problem_set(&input->failure, status, input->offset,
                         "a chunk that is not in a plain file must be under %" PRIu64 " bytes",
                         input->max_window_bytes);
    else
        jfrc_problem_set(&input->failure, status, offset, "%s", jfrc_status_text(status));
    input->has_ended = true;
}

static enum jfrc_status read_file(void *context, void *buffer, size_t capacity, size_t *count)
{
    const struct jfrc_input *input = context;
    ssize_t result = TEMP_FAILURE_RETRY(read(input->file, buffer, capacity));
    *count = result < 0 ? 0 : (size_t)result;
    return result < 0 ? JFRC_ERROR_IO : JFRC_OK;
}

static enum jfrc_status read_memory(void *context, void *buffer, size_t capacity, size_t *count)
{
    struct jfrc_input *input = context;
    uint64_t left = input->size_bytes - input->streamed_bytes;
    *count = left < capacity ? (size_t)left : capacity;
    memcpy(buffer, input->memory + input->streamed_bytes, *count);
    input->streamed_bytes += *count;
    return JFRC_OK;
}

static size_t bytes_before_window(const struct jfrc_input *input)
{
    return input->window ? (size_t)(input->window - (const uint8_t *)input->holding.base) : 0;
}

/* The buffer grows only as bytes arrive, so a size that a header merely claims costs nothing. */
static bool make_room(struct jfrc_input *input, size_t wanted)
{
    size_t lead = bytes_before_window(input);
    if (lead > 0 && lead >= input->window_bytes) {
        input->window = memmove(input->holding.base, input->window, input->window_bytes);
        return true;
    }
    size_t size = input->window_bytes * 2 + FIRST_BUFFER_BYTES;
    size = lead + (size < wanted ? size : wanted);
    uint8_t *base = realloc(input->holding.base, size);
    if (!base)
        return false;
    input->holding = (struct jfrc_holding){.base = base, .size_bytes = size};
    input->window = base + lead;
    return true;
}

static void fill_from_stream(struct jfrc_input *input, uint64_t wanted)
{
    if (wanted > input->max_window_bytes && !input->has_ended)
        fail(input, JFRC_ERROR_LIMIT);
    while (input->window_bytes < wanted && !input->has_ended) {
        if (bytes_before_window(input) + input->window_bytes == input->holding.size_bytes &&
            !make_room(input, (size_t)wanted)) {
            fail(input, JFRC_ERROR_MEMORY);
            return;
        }
        size_t used = bytes_before_window(input) + input->window_bytes;
        size_t count = 0;
        enum jfrc_status status = input->read(input->context, (uint8_t *)input->holding.base + used,
                                              input->holding.size_bytes - used, &count);
        if (status) {
            fail(input, status);
            return;
        }
        input->window_bytes += count;
        input->has_ended = count == 0;
    }
}

static void map_from_file(struct jfrc_input *input, size_t count)
{
    size_t lead = (size_t)(input->offset % (uint64_t)sysconf(_SC_PAGESIZE));
    void *base = mmap(NULL, lead + count, PROT_READ, MAP_PRIVATE, input->file, (off_t)(input->offset - lead));
    if (base == MAP_FAILED) {
        fail(input, JFRC_ERROR_IO);
        return;
    }
    jfrc_holding_release(&input->holding);
    input->holding = (struct jfrc_holding){.base = base, .size_bytes = lead + count, .is_mapping = true};
    input->window = (const uint8_t *)base + lead;
    input->window_bytes = count;
}

size_t jfrc_input_peek(struct jfrc_input *input, uint64_t wanted)
{
    if (input->read) {
        fill_from_stream(input, wanted);
    } else if (input->memory) {
        input->window = input->memory + input->offset;
        input->window_bytes = (size_t)(input->size_bytes - input->offset);
    } else {
        uint64_t left = input->size_bytes - input->offset;
        size_t count = (size_t)(wanted < left ? wanted : left);
        if (count > input->window_bytes)
            map_from_file(input, count);
    }
    return wanted < input->window_bytes ? (size_t)wanted : input->window_bytes;
}

size_t jfrc_input_copy(struct jfrc_input *input, uint64_t distance, void *buffer, size_t count)
{
    bool is_mapped = !input->read && !input->memory;
    uint64_t held = is_mapped ? input->size_bytes - input->offset : jfrc_input_peek(input, distance + count);
    if (held <= distance)
        return 0;
    count = held - distance < count ? (size_t)(held - distance) : count;
    if (!is_mapped) {
        memcpy(buffer, input->window + distance, count);
        return count;
    }
    ssize_t result = TEMP_FAILURE_RETRY(pread(input->file, buffer, count, (off_t)(input->offset + distance)));
    if (result < 0)
        fail(input, JFRC_ERROR_IO);
    return result < 0 ? 0 : (size_t)result;
}

const uint8_t *jfrc_input_take(struct jfrc_input *input, size_t count, struct jfrc_holding *taken)
{
    const uint8_t *bytes = input->window;
    size_t rest = input->read ? input->window_bytes - count : 0;
    /* A stream cannot be read again, so its buffer is split, by copying the smaller part. */
    struct jfrc_holding copy = {.size_bytes = rest < count ? rest : count};
    if (rest > 0 && !(copy.base = malloc(copy.size_bytes)))
        return NULL;
    input->offset += count;
    input->window_bytes = rest;
    if (rest > 0 && rest >= count) {
        *taken = copy;
        input->window += count;
        return memcpy(copy.base, bytes, count);
    }
    *taken = input->holding;
    input->holding = copy;
    input->window = rest > 0 ? memcpy(copy.base, bytes + count, rest) : NULL;
    return bytes;
}

/* Puts a decompressor between the input and its source, of which only the magic number was read. */
static enum jfrc_status start_unpacking(struct jfrc_input *input)
{
    if (!input->read) {
        if (!input->memory && lseek(input->file, JFRC_UNPACK_MAGIC_BYTES, SEEK_SET) < 0)
            return JFRC_ERROR_IO;
        input->streamed_bytes = JFRC_UNPACK_MAGIC_BYTES;
        input->read = input->memory ? read_memory : read_file;
        input->context = input;
    }
    input->unpack = jfrc_unpack_create(input->window, input->read, input->context);
    input->read = jfrc_unpack_read;
    input->context = input->unpack;
    input->window = NULL;
    input->window_bytes = 0;
    jfrc_holding_release(&input->holding);
    return input->unpack ? JFRC_OK : JFRC_ERROR_MEMORY;
}

enum jfrc_status jfrc_input_start(struct jfrc_input *input)
{
    if (input->file >= 0) {
        struct stat about;
        if (fstat(input->file, &about) != 0)
            return JFRC_ERROR_IO;
        input->size_bytes = (uint64_t)about.st_size;
        if (!S_ISREG(about.st_mode)) {
            input->read = read_file;
            input->context = input;
        }
    }
    bool is_packed = jfrc_input_peek(input, JFRC_UNPACK_MAGIC_BYTES) == JFRC_UNPACK_MAGIC_BYTES &&
                     jfrc_unpack_recognises(input->window);
    return is_packed ? start_unpacking(input) : JFRC_OK;
}

void jfrc_input_close(struct jfrc_input *input)
{
    jfrc_unpack_destroy(input->unpack);
    jfrc_holding_release(&input->holding);
    if (input->file >= 0)
        close(input->file);
}
