#include "support/gzip.h"

#include <limits.h>
#include <stdlib.h>
#include <zlib.h>

#include "support/buffer.h"
#include "support/ending.h"

enum {
    GZIP_WINDOW_BITS = 15 + 16,
    MAGIC_START = 0x1f,
};

struct gzip {
    jfrc_read_fn *read;
    void *context;
    z_stream stream;
    bool is_inside_member;
    bool has_ended;
    const char *error;
    Bytef block[64 * 1024];
};

struct gzip *gzip_create(jfrc_read_fn *read, void *context)
{
    struct gzip *gzip = allocated(calloc(1, sizeof *gzip));
    gzip->read = read;
    gzip->context = context;
    if (inflateInit2(&gzip->stream, GZIP_WINDOW_BITS) != Z_OK)
        die_with("out of memory");
    return gzip;
}

void gzip_destroy(struct gzip *gzip)
{
    if (gzip)
        inflateEnd(&gzip->stream);
    free(gzip);
}

static void end(struct gzip *gzip, const char *error)
{
    gzip->has_ended = true;
    gzip->error = error;
}

static void inflate_some(struct gzip *gzip)
{
    int result = inflate(&gzip->stream, Z_NO_FLUSH);
    gzip->is_inside_member = result != Z_STREAM_END;
    const char *reason = gzip->stream.msg ? gzip->stream.msg : "";
    if (result == Z_STREAM_END)
        inflateReset(&gzip->stream);
    else if (result == Z_MEM_ERROR)
        die_with("out of memory");
    else if (result != Z_OK)
        end(gzip, strstr(reason, "data check") || strstr(reason, "length check")
                      ? "the gzip checksum is wrong, so any value that was read from it may be wrong too"
                      : "the gzip data is damaged");
}

size_t gzip_read(struct gzip *gzip, void *buffer, size_t capacity, const char **error)
{
    z_stream *stream = &gzip->stream;
    uInt room = capacity < UINT_MAX ? (uInt)capacity : UINT_MAX;
    stream->next_out = buffer;
    stream->avail_out = room;
    while (stream->avail_out == room && !gzip->has_ended) {
        if (stream->avail_in == 0) {
            size_t count = 0;
            gzip->read(gzip->context, gzip->block, sizeof gzip->block, &count);
            stream->next_in = gzip->block;
            stream->avail_in = (uInt)count;
            /* The decoder may hold output even when it has no input. */
            if (count == 0 && gzip->is_inside_member)
                inflate(stream, Z_NO_FLUSH);
            if (count == 0 && stream->avail_out == room)
                end(gzip, gzip->is_inside_member ? "the gzip data is cut short" : NULL);
        } else if (gzip->is_inside_member || *stream->next_in == MAGIC_START) {
            inflate_some(gzip);
        } else if (*stream->next_in == 0) { /* padding, as on a tape */
            stream->next_in++;
            stream->avail_in--;
        } else {
            end(gzip, "what follows the gzip data is not gzip");
        }
    }
    *error = gzip->error;
    return room - stream->avail_out;
}
