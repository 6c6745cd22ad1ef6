#include "jfr/reader/unpack.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

struct jfrc_unpack {
    jfrc_read_fn *read;
    void *context;
    ZSTD_DCtx *zstd;
    ZSTD_inBuffer in;
    bool is_inside_frame;
    const char *error;
    uint8_t buffer[128 * 1024];
};

bool jfrc_unpack_recognises(const uint8_t *magic)
{
    uint32_t number;
    memcpy(&number, magic, sizeof number);
    number = le32toh(number);
    return number == ZSTD_MAGICNUMBER || (number & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

struct jfrc_unpack *jfrc_unpack_create(const uint8_t *magic, jfrc_read_fn *read, void *context)
{
    struct jfrc_unpack *unpack = calloc(1, sizeof *unpack);
    if (!unpack || !(unpack->zstd = ZSTD_createDCtx())) {
        free(unpack);
        return NULL;
    }
    unpack->read = read;
    unpack->context = context;
    memcpy(unpack->buffer, magic, JFRC_UNPACK_MAGIC_BYTES);
    unpack->in = (ZSTD_inBuffer){.src = unpack->buffer, .size = JFRC_UNPACK_MAGIC_BYTES};
    return unpack;
}

void jfrc_unpack_destroy(struct jfrc_unpack *unpack)
{
    if (unpack)
        ZSTD_freeDCtx(unpack->zstd);
    free(unpack);
}

enum jfrc_status jfrc_unpack_read(void *context, void *buffer, size_t capacity, size_t *count)
{
    struct jfrc_unpack *unpack = context;
    ZSTD_outBuffer out = {.dst = buffer, .size = capacity};
    for (;;) {
        /* Inside a frame the decoder may hold output even when it has no input. */
        if (unpack->is_inside_frame || unpack->in.pos < unpack->in.size) {
            size_t expected = ZSTD_decompressStream(unpack->zstd, &out, &unpack->in);
            if (ZSTD_isError(expected)) {
                unpack->error = ZSTD_getErrorName(expected);
                return JFRC_ERROR_FORMAT;
            }
            unpack->is_inside_frame = expected != 0;
        }
        *count = out.pos;
        if (out.pos > 0)
            return JFRC_OK;
        if (unpack->in.pos < unpack->in.size)
            continue;

        unpack->in = (ZSTD_inBuffer){.src = unpack->buffer};
        enum jfrc_status status =
            unpack->read(unpack->context, unpack->buffer, sizeof unpack->buffer, &unpack->in.size);
        if (status)
            return status;
        if (unpack->in.size == 0) {
            unpack->error = unpack->is_inside_frame ? "the last frame is cut short" : NULL;
            return unpack->is_inside_frame ? JFRC_ERROR_TRUNCATED : JFRC_OK;
        }
    }
}

const char *jfrc_unpack_error(const struct jfrc_unpack *unpack)
{
    return unpack->error;
}
