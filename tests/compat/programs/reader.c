/* reader FILE: prints each chunk's header, the test's own types, and every event with all that it refers to.
 */
#include <inttypes.h>

#include "events.h"
#include "jfrcore_reader.h"

enum {
    MAX_DEPTH = 10
}; /* a class and its loader refer to each other */

static void print_value(struct jfrc_value value, int depth)
{
    size_t length;
    if (value.kind == JFRC_KIND_NULL || depth == MAX_DEPTH) {
        putchar('-');
    } else if (value.kind == JFRC_KIND_STRING) {
        const char *text = jfrc_value_string(value, &length);
        printf("'%.*s'", (int)length, text);
    } else if (value.kind == JFRC_KIND_FLOAT || value.kind == JFRC_KIND_DOUBLE) {
        printf("%a", jfrc_value_double(value));
    } else if (value.kind == JFRC_KIND_STRUCT || value.kind == JFRC_KIND_ARRAY) {
        struct jfrc_members members = jfrc_value_members(value);
        printf("%s#%" PRIu64 "[%zu]{", jfrc_type_name(value.type), jfrc_value_key(value), members.left);
        for (struct jfrc_value member; jfrc_members_next(&members, &member); putchar(' ')) {
            printf("%s=", jfrc_field_name(member.field));
            print_value(member, depth + 1);
        }
        putchar('}');
    } else if (jfrc_field_flags(value.field) & (JFRC_FIELD_IS_TIMESTAMP | JFRC_FIELD_IS_TIMESPAN)) {
        struct jfrc_time time = jfrc_value_time(value);
        printf("%" PRId64 ".%09" PRId32, time.seconds, time.nanos);
    } else {
        printf("%" PRId64, jfrc_value_integer(value));
    }
}

static void print_type(const struct jfrc_type *type)
{
    printf("type %s %" PRIu64 " %s", jfrc_type_name(type), jfrc_type_id(type), jfrc_type_super_name(type));
    const struct jfrc_annotation *annotation;
    for (size_t i = 0; (annotation = jfrc_type_annotation(type, i)); i++) {
        const char *value = jfrc_annotation_value(annotation, "value", 0);
        printf(" @%s(%s)", jfrc_type_name(jfrc_annotation_type(annotation)), value ? value : "");
    }
    const struct jfrc_field *field;
    for (size_t i = 0; (field = jfrc_type_field(type, i)); i++)
        printf(" %s:%d:%u", jfrc_field_name(field), jfrc_type_kind(jfrc_field_type(field)),
               jfrc_field_flags(field));
    putchar('\n');
}

static bool select_events(void *context, const struct jfrc_type *type)
{
    (void)context;
    return jfrc_type_is_event(type);
}

static void print_finding(void *context, enum jfrc_finding finding, const struct jfrc_problem *problem)
{
    (void)context;
    printf("finding %d %d %" PRIu64 "\n", finding, problem->status, problem->offset);
}

static void *take_chunk(void *reader, uint64_t *size_bytes)
{
    struct jfrc_chunk *chunk = jfrc_reader_next(reader);
    *size_bytes = chunk ? jfrc_chunk_info(chunk)->size_bytes : 0;
    return chunk;
}

static void load_chunk(void *context, void *chunk)
{
    (void)context;
    REQUIRE(jfrc_chunk_load(chunk) == JFRC_OK);
}

static void print_chunk(void *context, void *chunk)
{
    (void)context;
    const struct jfrc_chunk_details *info = jfrc_chunk_info(chunk);
    printf("chunk %.3s %d.%d %" PRIu64 "+%" PRIu64 " %" PRId64 "+%" PRId64 " %" PRId64 "/%" PRId64 " %" PRId32
           "\n",
           (const char *)info->bytes, info->major, info->minor, info->offset, info->size_bytes,
           info->clock.start_ns, info->duration_ns, info->clock.start_ticks, info->clock.ticks_per_second,
           info->utc_offset_s);
    for (struct jfrc_record record = {0}; jfrc_chunk_next_record(chunk, &record);)
        printf("record %" PRIu64 "+%" PRIu64 " %" PRIu64 "\n", record.offset, record.size_bytes,
               record.type_id);
    const struct jfrc_type *type;
    for (size_t i = 0; (type = jfrc_chunk_type(chunk, i)); i++)
        if (strncmp(jfrc_type_name(type), "compat.", 7) == 0)
            print_type(type);

    struct jfrc_events_opts opts = {sizeof opts, select_events, NULL, 0};
    struct jfrc_events *events;
    REQUIRE(jfrc_events_create(chunk, &opts, &events) == JFRC_OK);
    for (struct jfrc_value event; jfrc_events_next(events, &event); putchar('\n')) {
        printf("event %" PRId64 " ", jfrc_value_integer(jfrc_value_field(event, "number")));
        print_value(event, 0);
    }
    jfrc_events_destroy(events);
    printf("whole %" PRIu64 "\n", jfrc_chunk_verify(chunk, print_finding, NULL));
    REQUIRE(!jfrc_chunk_problem(chunk));
    jfrc_chunk_destroy(chunk);
}

int main(int argc, char **argv)
{
    struct jfrc_reader_opts opts = {sizeof opts, 1 << 24};
    struct jfrc_reader *reader;
    REQUIRE(argc == 2 && jfrc_reader_open(argv[1], &opts, &reader) == JFRC_OK);
    struct jfrc_pipeline pipeline = {sizeof pipeline, 2, reader, take_chunk, load_chunk, print_chunk};
    REQUIRE(jfrc_pipeline_run(&pipeline) == JFRC_OK && !jfrc_reader_problem(reader));
    jfrc_reader_destroy(reader);
    return 0;
}
