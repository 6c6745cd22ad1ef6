#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "jfr/constants/intern.h"
#include "jfr/reader/chunk.h"
#include "jfrcore_reader.h"
#include "tests/reader/builder.h"
#include "tests/recorder/fixture.h"

enum {
    MAX_EVENT_BYTES = 127
};

/* Field orders that no JDK has, and fields that the store knows nothing of. */
#define TYPES                                                           \
    "30 jdk.types.Symbol simple string:T\n"                             \
    "31 java.lang.Thread struct javaThreadId:J extra:D javaName:T\n"    \
    "32 jdk.types.Method struct descriptor:30* extra:30* name:30*\n"    \
    "33 jdk.types.FrameType simple description:T\n"                     \
    "34 jdk.types.StackFrame struct type:33* lineNumber:I method:32*\n" \
    "35 jdk.types.StackTrace struct frames:34[ truncated:Z\n"           \
    "36 jdk.types.ChunkHeader struct payload:B[\n"                      \
    "37 jdk.DataLoss event startTime:J total:J amount:J\n"              \
    "500 Text event startTime:J text:T\n"                               \
    "600 Numbered event startTime:J thread:31* stack:35* number:I text:T"

struct jfrc_recorder *recorder;
struct jfrc_writer *writer;
_Atomic int chunk_full_count;

static char directory[] = "/tmp/jfrcore-test-XXXXXX";
static bool seen[MAX_NUMBER];

static void set_types(const char *types)
{
    struct jfrc_bytes descriptor = {0};
    build_descriptor(&descriptor, types);
    cr_assert_eq(jfrc_recorder_set_metadata(recorder, descriptor.data, descriptor.size, true), JFRC_OK);
    jfrc_bytes_free(&descriptor);
}

static void on_chunk_full(void)
{
    chunk_full_count++;
}

void set_up(void)
{
    cr_assert_not_null(mkdtemp(directory));
    recorder = jfrc_recorder_create(on_chunk_full);
    writer = jfrc_writer_create(jfrc_recorder_pool(recorder));
    forget_late_type();
}

void forget_late_type(void)
{
    set_types(TYPES);
}

void announce_late_type(void)
{
    set_types(TYPES "\n601 Late event startTime:J thread:31* stack:35* number:I text:T");
}

void tear_down(void)
{
    jfrc_writer_destroy(writer);
    jfrc_recorder_destroy(recorder);
    char pattern[sizeof directory + 2];
    glob_t files;
    sprintf(pattern, "%s/*", directory);
    glob(pattern, 0, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc; i++)
        remove(files.gl_pathv[i]);
    globfree(&files);
    rmdir(directory);
}

const char *chunk_path(int index)
{
    static char path[PATH_MAX];
    sprintf(path, "%s/%d.jfr", directory, index);
    return path;
}

void rotate_to(int index)
{
    cr_assert_eq(jfrc_recorder_set_output(recorder, chunk_path(index)), JFRC_OK);
}

static struct jfrc_text text_for(char text[32], const char *word, uint32_t number)
{
    return (struct jfrc_text){text, (size_t)sprintf(text, "%s %u", word, number)};
}

void define_string(uint32_t number)
{
    char text[32];
    struct jfrc_bytes value = {0};
    jfrc_bytes_put_utf8(&value, text, text_for(text, "string", number).length);
    jfrc_constants_define(jfrc_recorder_constants(recorder), jfrc_ref_of(JFRC_STRINGS, number + 1), &value);
    jfrc_bytes_free(&value);
}

const uint8_t *build(struct jfrc_writer *with, int type_id, uint32_t number, bool pooled)
{
    struct jfrc_buffer *buffer = jfrc_writer_buffer(with);
    if (jfrc_buffer_end(buffer) + MAX_EVENT_BYTES > buffer->capacity &&
        !jfrc_writer_refill(with, 0, MAX_EVENT_BYTES))
        abort();
    buffer = jfrc_writer_buffer(with);
    uint8_t *start = buffer->data + jfrc_buffer_end(buffer);
    uint8_t *at = jfrc_varint_put(jfrc_varint_put(start + 1, (uint64_t)type_id), 1);

    char text[32];
    struct jfrc_constants *constants = jfrc_recorder_constants(recorder);
    struct jfrc_thread_info thread = {.java_name = text_for(text, "thread", number / 8),
                                      .java_id = number / 8};
    at = jfrc_varint_put(at, jfrc_ref_key(jfrc_intern_thread(constants, &thread)));
    const uint64_t method[JFRC_MAX_PARTS] = {
        0, jfrc_intern_symbol(constants, text_for(text, "method", number / 16)), 0, 0, 0};
    struct jfrc_frame frame = {jfrc_intern_parts(constants, JFRC_METHODS, method), (int32_t)number / 4, 0,
                               JFRC_FRAME_INLINED};
    at = jfrc_varint_put(at, jfrc_ref_key(jfrc_intern_stack(constants, &frame, 1, false)));
    at = jfrc_varint_put(at, number);

    size_t length = text_for(text, "string", number).length;
    *at++ = pooled ? JFRC_STRING_POOLED : JFRC_STRING_UTF8;
    at = jfrc_varint_put(at, pooled ? number + 1 : length);
    at = mempcpy(at, text, pooled ? 0 : length);
    *start = (uint8_t)(at - start);
    return at;
}

uint64_t commit(struct jfrc_writer *with, int type_id, uint32_t from, uint32_t to)
{
    uint64_t bytes = 0;
    for (uint32_t number = from; number < to; number++) {
        const uint8_t *end = build(with, type_id, number, false);
        struct jfrc_buffer *buffer = jfrc_writer_buffer(with);
        bytes += (uint64_t)(end - buffer->data) - jfrc_buffer_end(buffer);
        jfrc_buffer_commit(buffer, end);
    }
    return bytes;
}

static bool says(struct jfrc_value value, struct jfrc_text expected)
{
    size_t length;
    const char *text = jfrc_value_string(value, &length);
    return text && length == expected.length && memcmp(text, expected.data, length) == 0;
}

static uint32_t check_event(struct jfrc_value event)
{
    char text[32];
    uint32_t number = (uint32_t)jfrc_value_integer(jfrc_value_field(event, "number"));
    struct jfrc_members frames =
        jfrc_value_members(jfrc_value_field(jfrc_value_field(event, "stack"), "frames"));
    struct jfrc_value frame;
    bool right = jfrc_members_next(&frames, &frame) &&
                 jfrc_value_integer(jfrc_value_field(frame, "lineNumber")) == number / 4 &&
                 says(jfrc_value_field(frame, "type"), (struct jfrc_text){"Inlined", 7}) &&
                 says(jfrc_value_field(jfrc_value_field(frame, "method"), "name"),
                      text_for(text, "method", number / 16)) &&
                 says(jfrc_value_field(jfrc_value_field(event, "thread"), "javaName"),
                      text_for(text, "thread", number / 8)) &&
                 says(jfrc_value_field(event, "text"), text_for(text, "string", number));
    if (!right || number >= MAX_NUMBER || seen[number])
        cr_assert_fail("event %u is wrong or repeated", number);
    seen[number] = true;
    return number;
}

static void fail_on_finding(void *context, enum jfrc_finding finding, const struct jfrc_problem *problem)
{
    cr_assert_fail("%s: finding %d: %s", (const char *)context, finding, problem->text);
}

struct jfrc_header read_header(int index)
{
    uint8_t bytes[JFRC_HEADER_BYTES];
    struct jfrc_header header;
    FILE *file = fopen(chunk_path(index), "rb");
    cr_assert(file && fread(bytes, sizeof bytes, 1, file) == 1 && jfrc_header_decode(bytes, &header));
    fclose(file);
    return header;
}

struct content read_chunk(int index)
{
    struct content content = {.header = read_header(index), .lowest = UINT32_MAX};
    struct jfrc_reader *reader;
    struct jfrc_events *events;
    cr_assert_eq(jfrc_reader_open(chunk_path(index), NULL, &reader), JFRC_OK);
    struct jfrc_chunk *chunk = jfrc_reader_next(reader);
    cr_assert(chunk && jfrc_events_create(chunk, NULL, &events) == JFRC_OK);
    if (content.header.state == JFRC_CHUNK_COMPLETE) {
        jfrc_chunk_verify(chunk, fail_on_finding, (void *)chunk_path(index));
        cr_assert(!jfrc_reader_next(reader) && !jfrc_reader_problem(reader), "bytes follow the chunk");
    }
    for (struct jfrc_value event; jfrc_events_next(events, &event);) {
        content.lost_bytes += (uint64_t)jfrc_value_integer(jfrc_value_field(event, "amount"));
        uint32_t number = jfrc_type_id(event.type) >= NUMBERED_ID ? check_event(event) : UINT32_MAX;
        content.count += number != UINT32_MAX;
        content.lowest = number < content.lowest ? number : content.lowest;
    }
    for (struct jfrc_record record = {0}; jfrc_chunk_next_record(chunk, &record);)
        content.bytes += record.type_id >= NUMBERED_ID ? record.size_bytes : 0;
    jfrc_events_destroy(events);
    jfrc_chunk_destroy(chunk);
    jfrc_reader_destroy(reader);
    return content;
}
