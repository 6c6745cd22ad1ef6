/* pprof's profile.proto, gzipped as its tools write it. */
#define ZLIB_CONST
#include <zlib.h>

#include "profile/profile.h"
#include "support/message.h"
#include "support/output.h"

/* The field numbers of the messages. */
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING = 6,
    PROFILE_TIME_NANOS = 9,
    PROFILE_DURATION_NANOS = 10,
    VALUE_TYPE_NAME = 1,
    VALUE_TYPE_UNIT = 2,
    SAMPLE_LOCATIONS = 1,
    SAMPLE_VALUE = 2,
    MAPPING_ID = 1,
    MAPPING_HAS_FUNCTIONS = 7,
    LOCATION_ID = 1,
    LOCATION_MAPPING = 2,
    LOCATION_LINE = 4,
    LINE_FUNCTION = 1,
    LINE_NUMBER = 2,
    FUNCTION_ID = 1,
    FUNCTION_NAME = 2,
};

/* The start of the string table. The methods' names follow. */
enum {
    STRING_EMPTY,
    STRING_VALUE_NAME,
    STRING_VALUE_UNIT,
    STRING_FIRST_METHOD,
};

struct encoder {
    struct buffer profile; /* not yet compressed */
    struct buffer outer;   /* a message in the profile */
    struct buffer inner;   /* a message or list in that */
    struct tally locations;
    z_stream gzip;
};

static void put_varint(struct buffer *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        put_char(out, (char)(value | 0x80));
    put_char(out, (char)value);
}

static void put_number(struct buffer *out, unsigned field, uint64_t value)
{
    put_varint(out, field << 3);
    put_varint(out, value);
}

static void put_delimited(struct buffer *out, unsigned field, const char *data, size_t size)
{
    put_varint(out, field << 3 | 2);
    put_varint(out, size);
    put_bytes(out, data, size);
}

/* Empties `part`. */
static void move_part(struct buffer *out, unsigned field, struct buffer *part)
{
    put_delimited(out, field, part->data, part->size);
    part->size = 0;
}

static void compress_pending(struct encoder *encoder, int flush)
{
    encoder->gzip.next_in = (const Bytef *)encoder->profile.data;
    encoder->gzip.avail_in = (uInt)encoder->profile.size;
    do {
        Bytef block[16 * 1024];
        encoder->gzip.next_out = block;
        encoder->gzip.avail_out = sizeof block;
        deflate(&encoder->gzip, flush);
        output_write(block, sizeof block - encoder->gzip.avail_out);
    } while (encoder->gzip.avail_out == 0);
    encoder->gzip.next_out = NULL;
    encoder->profile.size = 0;
}

static void end_message(struct encoder *encoder, unsigned field)
{
    move_part(&encoder->profile, field, &encoder->outer);
    if (encoder->profile.size >= 64 * 1024)
        compress_pending(encoder, Z_NO_FLUSH);
}

static void put_sample(struct encoder *encoder, const struct tally_entry *stack)
{
    size_t count;
    const struct frame *frames = stack_frames(stack, &count);
    while (count > 0)
        put_varint(&encoder->inner,
                   tally_get(&encoder->locations, &frames[--count], sizeof *frames)->index + 1);
    move_part(&encoder->outer, SAMPLE_LOCATIONS, &encoder->inner);
    put_number(&encoder->outer, SAMPLE_VALUE, stack->counts[0]);
    end_message(encoder, PROFILE_SAMPLE);
}

static void put_locations(struct encoder *encoder)
{
    /* Without a mapping that has its functions, pprof looks for a binary to find names in. */
    put_number(&encoder->outer, MAPPING_ID, 1);
    put_number(&encoder->outer, MAPPING_HAS_FUNCTIONS, true);
    end_message(encoder, PROFILE_MAPPING);
    for (size_t i = 0; i < encoder->locations.count; i++) {
        const struct frame *frame = (const void *)encoder->locations.entries[i]->key;
        put_number(&encoder->outer, LOCATION_ID, i + 1);
        put_number(&encoder->outer, LOCATION_MAPPING, 1);
        put_number(&encoder->inner, LINE_FUNCTION, frame->method + 1);
        put_number(&encoder->inner, LINE_NUMBER, frame->line);
        move_part(&encoder->outer, LOCATION_LINE, &encoder->inner);
        end_message(encoder, PROFILE_LOCATION);
    }
}

static void put_string(struct encoder *encoder, const char *text)
{
    put(&encoder->outer, text);
    end_message(encoder, PROFILE_STRING);
}

static void put_functions(struct encoder *encoder, const struct tally *methods)
{
    for (size_t i = 0; i < methods->count; i++) {
        put_string(encoder, methods->entries[i]->key);
        put_number(&encoder->outer, FUNCTION_ID, i + 1);
        put_number(&encoder->outer, FUNCTION_NAME, STRING_FIRST_METHOD + i);
        end_message(encoder, PROFILE_FUNCTION);
    }
}

void write_pprof(const struct profile *profile)
{
    enum {
        GZIP_WINDOW_BITS = 15 + 16,
        MEMORY_LEVEL = 8,
    };
    struct encoder encoder = {0};
    if (deflateInit2(&encoder.gzip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        die_with("out of memory");

    put_number(&encoder.outer, VALUE_TYPE_NAME, STRING_VALUE_NAME);
    put_number(&encoder.outer, VALUE_TYPE_UNIT, STRING_VALUE_UNIT);
    end_message(&encoder, PROFILE_SAMPLE_TYPE);
    put_number(&encoder.profile, PROFILE_TIME_NANOS, (uint64_t)profile->start_ns);
    put_number(&encoder.profile, PROFILE_DURATION_NANOS,
               (uint64_t)profile->end_ns - (uint64_t)profile->start_ns);
    put_string(&encoder, "");
    put_string(&encoder, profile->query.weight ? profile->query.weight : "samples");
    put_string(&encoder, profile->samples.is_weight_time ? "nanoseconds" : "count");
    put_functions(&encoder, &profile->samples.methods);
    for (size_t i = 0; i < profile->stacks.count; i++)
        put_sample(&encoder, profile->stacks.entries[i]);
    put_locations(&encoder);

    compress_pending(&encoder, Z_FINISH);
    deflateEnd(&encoder.gzip);
    buffer_free(&encoder.profile);
    buffer_free(&encoder.outer);
    buffer_free(&encoder.inner);
    tally_free(&encoder.locations);
}
