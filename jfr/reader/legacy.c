/*
 * In format 0.9 a key is an address or a thread's id, which may be used again. It means what the first
 * checkpoint after its use says. So each definition gets a key of its own here: 1 more than its index.
 */
#include "jfr/reader/legacy.h"

#include <stdlib.h>

#include "jfr/format/header.h"
#include "jfr/format/utf8.h"
#include "jfr/reader/legacy_descriptor.h"
#include "jfr/reader/records.h"

enum {
    MAX_DEPTH = 16,
    MILLISECOND_NS = 1000000,
};

struct definition {
    const struct jfrc_legacy_pool *pool;
    uint64_t key;
    int64_t ticks; /* of its checkpoint */
    const uint8_t *at;
    const struct definition *partner; /* a thread's in the other pool of threads */
    uint64_t group_key;               /* a Java thread's; the new one */
};

struct converter {
    struct jfrc_legacy_types types;
    const uint8_t *start;
    const uint8_t *end; /* of the events and checkpoints */
    uint64_t offset;
    struct jfrc_problem_slot *problem;
    struct definition *definitions; /* by pool, key and time; none until all are found */
    size_t definition_count;
    struct jfrc_bytes scratch;
};

size_t jfrc_legacy_measure(struct jfrc_input *input)
{
    if (jfrc_input_peek(input, JFRC_LEGACY_HEADER_BYTES) < JFRC_LEGACY_HEADER_BYTES)
        return 0;
    struct jfrc_cursor cursor = {.at = input->window + 8, .end = input->window + JFRC_LEGACY_HEADER_BYTES};
    uint64_t metadata_offset = jfrc_legacy_number(&cursor, 8);
    if (metadata_offset >= JFRC_LEGACY_HEADER_BYTES && metadata_offset <= INT32_MAX &&
        jfrc_input_peek(input, metadata_offset + 4) == metadata_offset + 4) {
        cursor = (struct jfrc_cursor){.at = input->window + metadata_offset,
                                      .end = input->window + metadata_offset + 4};
        uint64_t size = metadata_offset + jfrc_legacy_number(&cursor, 4);
        if (size > metadata_offset + 8 && jfrc_input_peek(input, size) == size)
            return (size_t)size;
    }
    return 0;
}

static int compare_definitions(const void *left, const void *right)
{
    const struct definition *a = left;
    const struct definition *b = right;
    if (a->pool != b->pool)
        return a->pool < b->pool ? -1 : 1;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    if (a->ticks != b->ticks)
        return a->ticks < b->ticks ? -1 : 1;
    return ((uintptr_t)a->at > (uintptr_t)b->at) - ((uintptr_t)a->at < (uintptr_t)b->at);
}

/* Reads the key in `field`. NULL if no checkpoint from `ticks` on defines it. */
static struct definition *look_up(const struct converter *converter, struct jfrc_cursor *cursor,
                                  const struct jfrc_legacy_field *field, int64_t ticks)
{
    struct definition wanted = {field->pool, jfrc_legacy_number(cursor, jfrc_legacy_width(field->encoding)),
                                .ticks = ticks};
    size_t low = 0;
    for (size_t high = converter->definition_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (compare_definitions(&converter->definitions[middle], &wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    struct definition *found = low < converter->definition_count ? &converter->definitions[low] : NULL;
    return found && found->pool == wanted.pool && found->key == wanted.key ? found : NULL;
}

static uint64_t new_key(const struct converter *converter, const struct definition *definition)
{
    if (definition && definition->pool->id == JFRC_LEGACY_JAVA_THREAD)
        definition = definition->partner;
    return definition ? (uint64_t)(definition - converter->definitions) + 1 : 0;
}

static void put_utf8(struct jfrc_bytes *out, struct jfrc_cursor *cursor)
{
    size_t length = (size_t)jfrc_legacy_number(cursor, 2);
    const uint8_t *text = jfrc_cursor_take(cursor, length);
    jfrc_bytes_put_byte(out, JFRC_STRING_UTF8);
    size_t length_offset = out->size;
    jfrc_bytes_extend(out, JFRC_PADDED_BYTES);
    if (text)
        jfrc_bytes_put(out, text, length);
    if (!text || out->failed)
        return;
    size_t standard_length = jfrc_utf8_from_modified((char *)out->data + out->size - length, length);
    out->size -= length - standard_length;
    jfrc_padded_put(out->data + length_offset, standard_length);
}

static void put_primitive(struct jfrc_bytes *out, struct jfrc_cursor *cursor,
                          enum jfrc_legacy_encoding encoding)
{
    if (encoding <= JFRC_LEGACY_U1) {
        jfrc_bytes_put_byte(out, jfrc_cursor_byte(cursor));
    } else if (encoding <= JFRC_LEGACY_U8) {
        jfrc_bytes_put_varint(out, jfrc_legacy_number(cursor, jfrc_legacy_width(encoding)));
    } else if (encoding <= JFRC_LEGACY_DOUBLE) {
        size_t width = encoding == JFRC_LEGACY_FLOAT ? 4 : 8;
        jfrc_bytes_put_big_endian(out, jfrc_legacy_number(cursor, width), width);
    } else if (encoding == JFRC_LEGACY_UTF8) {
        put_utf8(out, cursor);
    } else {
        size_t count = jfrc_legacy_count(cursor);
        jfrc_bytes_put_byte(out, JFRC_STRING_UTF16);
        jfrc_bytes_put_varint(out, count);
        for (; count > 0 && !cursor->failed; count--)
            jfrc_bytes_put_varint(out, jfrc_legacy_number(cursor, 2));
    }
}

/* A value on its way from one format to the other. */
struct copying {
    const struct converter *converter;
    struct jfrc_cursor *cursor;
    struct jfrc_bytes *out;
    int64_t ticks;
};

static void put_struct(const struct copying *copying, const struct jfrc_legacy_struct *type, int depth);

static void put_field(const struct copying *copying, const struct jfrc_legacy_field *field, int depth)
{
    struct jfrc_cursor *cursor = copying->cursor;
    size_t count = field->is_array ? jfrc_legacy_count(cursor) : 1;
    if (field->is_array)
        jfrc_bytes_put_varint(copying->out, count);
    for (; count > 0 && !cursor->failed; count--) {
        if (field->pool)
            jfrc_bytes_put_varint(
                copying->out,
                new_key(copying->converter, look_up(copying->converter, cursor, field, copying->ticks)));
        else if (field->members)
            put_struct(copying, field->members, depth + 1);
        else
            put_primitive(copying->out, cursor, field->encoding);
    }
}

static void put_struct(const struct copying *copying, const struct jfrc_legacy_struct *type, int depth)
{
    if (depth > MAX_DEPTH)
        jfrc_cursor_fail(copying->cursor);
    for (size_t i = 0; i < type->field_count && !copying->cursor->failed; i++)
        put_field(copying, &type->fields[i], depth);
}

static void complain(const struct converter *converter, const uint8_t *at, const char *text)
{
    jfrc_problem_set(converter->problem, JFRC_ERROR_FORMAT,
                     converter->offset + (uint64_t)(at - converter->start), "%s", text);
}

/* Moves `*at` past a record, and gives its type and what follows that. False at the end. */
static bool next_record(const struct converter *converter, const uint8_t **at, uint32_t *type_id,
                        struct jfrc_cursor *body)
{
    if (*at == converter->end)
        return false;
    *body = (struct jfrc_cursor){.at = *at, .end = converter->end};
    uint64_t size = jfrc_legacy_number(body, 4);
    *type_id = (uint32_t)jfrc_legacy_number(body, 4);
    if (body->failed || size < 8 || size > (size_t)(converter->end - *at)) {
        complain(converter, *at,
                 "a record has an impossible size; the events before it are read, but may lack constants");
        return false;
    }
    body->end = *at += size;
    return true;
}

static void read_checkpoint(struct converter *converter, struct jfrc_cursor *body, struct jfrc_bytes *found)
{
    const uint8_t *start = body->at;
    struct copying skipping = {converter, body, &converter->scratch, (int64_t)jfrc_legacy_number(body, 8)};
    jfrc_cursor_take(body, 8); /* where the one before is */
    while (jfrc_cursor_left(body) > 0) {
        const struct jfrc_legacy_pool *pool =
            jfrc_legacy_find_pool(&converter->types, (uint32_t)jfrc_legacy_number(body, 4));
        size_t count = jfrc_legacy_count(body);
        if (!pool && count > 0)
            jfrc_cursor_fail(body);
        for (; pool && count > 0 && !body->failed; count--) {
            struct definition definition = {pool, jfrc_legacy_number(body, jfrc_legacy_width(pool->key)),
                                            .ticks = skipping.ticks};
            definition.at = body->at;
            converter->scratch.size = 0;
            put_struct(&skipping, pool->value, 0);
            if (!body->failed && pool->value->field_count > 0)
                jfrc_bytes_put(found, &definition, sizeof definition);
        }
    }
    if (body->failed)
        complain(converter, start, "a checkpoint is damaged, and some of its constants are lost");
}

static void pair_thread(struct converter *converter, struct definition *java,
                        const struct jfrc_legacy_field *group)
{
    struct jfrc_cursor cursor = {.at = java->at, .end = converter->end};
    struct copying skipping = {converter, &cursor, &converter->scratch, java->ticks};
    for (size_t i = 0; i < java->pool->value->field_count; i++) {
        const struct jfrc_legacy_field *field = &java->pool->value->fields[i];
        struct definition *thread = NULL;
        converter->scratch.size = 0;
        if (field == group)
            java->group_key = new_key(converter, look_up(converter, &cursor, field, java->ticks));
        else if (field->pool && field->pool->id == JFRC_LEGACY_OS_THREAD && !field->is_array)
            java->partner = thread = look_up(converter, &cursor, field, java->ticks);
        else
            put_field(&skipping, field, 0);
        if (thread)
            thread->partner = java;
    }
}

static bool find_definitions(struct converter *converter)
{
    struct jfrc_bytes found = {0};
    struct jfrc_cursor body;
    uint32_t type_id;
    for (const uint8_t *at = converter->start + JFRC_LEGACY_HEADER_BYTES;
         next_record(converter, &at, &type_id, &body);) {
        if (type_id == JFRC_TYPE_CHECKPOINT)
            read_checkpoint(converter, &body, &found);
    }
    converter->definitions = (void *)found.data;
    converter->definition_count = found.size / sizeof(struct definition);
    if (!found.data)
        return !found.failed;
    qsort(found.data, converter->definition_count, sizeof(struct definition), compare_definitions);
    const struct jfrc_legacy_field *group = jfrc_legacy_group_field(&converter->types);
    for (size_t i = 0; i < converter->definition_count; i++) {
        if (converter->definitions[i].pool->id == JFRC_LEGACY_JAVA_THREAD)
            pair_thread(converter, &converter->definitions[i], group);
    }
    return !found.failed;
}

static void put_definition(const struct converter *converter, const struct definition *definition,
                           bool has_groups, struct jfrc_bytes *out)
{
    struct jfrc_cursor cursor = {.at = definition->at, .end = converter->end};
    jfrc_bytes_put_varint(out, new_key(converter, definition));
    put_struct(&(struct copying){converter, &cursor, out, definition->ticks}, definition->pool->value, 0);
    if (definition->pool->id != JFRC_LEGACY_OS_THREAD)
        return;
    const struct definition *java = definition->partner;
    jfrc_bytes_put_varint(out, definition->key);
    cursor.at = definition->at;
    if (java)
        put_utf8(out, &cursor);
    else
        jfrc_bytes_put_byte(out, JFRC_STRING_NULL);
    jfrc_bytes_put_varint(out, java ? java->key : 0);
    if (has_groups)
        jfrc_bytes_put_varint(out, java ? java->group_key : 0);
}

/* Returns its offset. */
static uint64_t put_checkpoint(const struct converter *converter, struct jfrc_bytes *out)
{
    const struct definition *definitions = converter->definitions;
    bool has_groups = jfrc_legacy_group_field(&converter->types) != NULL;
    struct jfrc_bytes pools = {0};
    size_t pool_count = 0;
    for (size_t first = 0, end = 0; first < converter->definition_count; first = end) {
        while (end < converter->definition_count && definitions[end].pool == definitions[first].pool)
            end++;
        if (definitions[first].pool->id == JFRC_LEGACY_JAVA_THREAD)
            continue;
        pool_count++;
        jfrc_bytes_put_varint(&pools, definitions[first].pool->new_id);
        jfrc_bytes_put_varint(&pools, end - first);
        for (size_t i = first; i < end; i++)
            put_definition(converter, &definitions[i], has_groups, &pools);
    }
    uint64_t offset = jfrc_checkpoint_put(out, 0, converter->types.start_ticks, pool_count, &pools);
    jfrc_bytes_free(&pools);
    return offset;
}

static void put_events(struct converter *converter, struct jfrc_bytes *out)
{
    struct jfrc_bytes *fields = &converter->scratch;
    struct jfrc_cursor body;
    uint32_t type_id;
    for (const uint8_t *at = converter->start + JFRC_LEGACY_HEADER_BYTES;
         next_record(converter, &at, &type_id, &body);) {
        const uint8_t *start = body.at - 8;
        const struct jfrc_legacy_event *event = jfrc_legacy_find_event(&converter->types, type_id);
        if (!event && type_id > JFRC_TYPE_CHECKPOINT)
            complain(converter, start, "events of an undeclared type are skipped");
        if (!event || type_id <= JFRC_TYPE_CHECKPOINT)
            continue;
        uint64_t end_ticks = jfrc_legacy_number(&body, 8);
        uint64_t start_ticks = event->has_duration ? jfrc_legacy_number(&body, 8) : end_ticks;
        fields->size = 0;
        jfrc_bytes_put_varint(fields, event->new_id);
        jfrc_bytes_put_varint(fields, start_ticks);
        if (event->has_duration)
            jfrc_bytes_put_varint(fields, end_ticks - start_ticks);
        struct copying copying = {converter, &body, fields, (int64_t)end_ticks};
        put_struct(&copying, &event->keys, 0);
        put_struct(&copying, event->value, 0);
        if (body.failed)
            complain(converter, start, "an event is damaged or nested too deeply, and is skipped");
        else
            jfrc_record_put(out, fields);
    }
}

static enum jfrc_status put_chunk(struct converter *converter, struct jfrc_bytes *out)
{
    const struct jfrc_legacy_types *types = &converter->types;
    struct jfrc_bytes *descriptor = &converter->scratch;
    enum jfrc_status status = jfrc_legacy_descriptor_put(descriptor, types);
    if (status)
        return status;
    jfrc_bytes_extend(out, JFRC_HEADER_BYTES);
    jfrc_metadata_put(out, types->start_ticks, descriptor->data, descriptor->size, 0);
    if (!find_definitions(converter))
        return JFRC_ERROR_MEMORY;
    struct jfrc_header header = {
        .major = JFRC_FORMAT_MAJOR,
        .checkpoint_offset = put_checkpoint(converter, out),
        .metadata_offset = JFRC_HEADER_BYTES,
        .start_ns = types->start_ms * MILLISECOND_NS,
        .duration_ns = (types->end_ms - types->start_ms) * MILLISECOND_NS,
        .start_ticks = types->start_ticks,
        .ticks_per_second = types->ticks_per_second,
        .flags = JFRC_CHUNK_FLAG_VARINTS,
    };
    put_events(converter, out);
    header.size_bytes = out->size;
    if (out->failed)
        return JFRC_ERROR_MEMORY;
    jfrc_header_encode(&header, out->data);
    return JFRC_OK;
}

enum jfrc_status jfrc_legacy_convert(const uint8_t *chunk, size_t size, uint64_t offset,
                                     struct jfrc_bytes *out, struct jfrc_problem_slot *problem)
{
    struct jfrc_cursor cursor = {.at = chunk + 8, .end = chunk + size};
    struct converter converter = {
        .start = chunk, .end = chunk + jfrc_legacy_number(&cursor, 8), .offset = offset, .problem = problem};
    cursor.at = converter.end + 8;
    enum jfrc_status status = jfrc_legacy_types_parse(&converter.types, &cursor);
    if (!status)
        status = put_chunk(&converter, out);
    jfrc_legacy_types_free(&converter.types);
    free(converter.definitions);
    jfrc_bytes_free(&converter.scratch);
    return status;
}
