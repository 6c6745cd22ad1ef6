#include "jfr/blackbox/chunk_builder.h"

#include <string.h>

#include "jfr/reader/pools.h"
#include "jfr/reader/skip.h"
#include "os/time.h"

#define MAX_CHUNK_SECONDS (10 * 365 * 86400.0) /* a later time is damage, and does not stretch the chunk */

enum jfrc_status jfrc_builder_parse_schema(struct jfrc_cursor descriptor, struct jfrc_schema **out)
{
    struct jfrc_schema *schema = NULL;
    enum jfrc_status status = jfrc_schema_parse(descriptor.at, jfrc_cursor_left(&descriptor), &schema);
    if (status == JFRC_OK && schema->type_count > 0) {
        *out = schema;
        return JFRC_OK;
    }
    jfrc_schema_destroy(schema);
    return status ? status : JFRC_ERROR_FORMAT;
}

/* Moves `records` past one, and gives what follows its type. False, without moving, if none is whole. */
static bool next_record(struct jfrc_cursor *records, uint64_t *type_id, struct jfrc_cursor *body)
{
    struct jfrc_cursor head = *records;
    uint64_t size = jfrc_cursor_varint(&head);
    *type_id = jfrc_cursor_varint(&head);
    if (head.failed || size < (size_t)(head.at - records->at) || size > jfrc_cursor_left(records))
        return false;
    records->at += size;
    *body = (struct jfrc_cursor){.at = head.at, .end = records->at};
    return true;
}

static double seconds_into_chunk(const struct jfrc_builder *builder, uint64_t ticks)
{
    return (double)(int64_t)(ticks - builder->header.start_ticks) / (double)builder->header.ticks_per_second;
}

static void note_end(struct jfrc_builder *builder, const struct jfrc_type *type, struct jfrc_cursor fields)
{
    if (type->field_count == 0 || type->fields[0].time_unit != JFRC_TIME_TICKS)
        return;
    uint64_t ticks = jfrc_cursor_varint(&fields);
    if (type->field_count > 1 && strcmp(type->fields[1].name, "duration") == 0)
        ticks += jfrc_cursor_varint(&fields);
    if (ticks > builder->last_ticks && ticks <= INT64_MAX &&
        seconds_into_chunk(builder, ticks) < MAX_CHUNK_SECONDS)
        builder->last_ticks = ticks;
}

static bool accept_event(struct jfrc_builder *builder, uint64_t type_id, struct jfrc_cursor body)
{
    const struct jfrc_type *type = jfrc_schema_find_id(builder->schema, type_id);
    if (!type || !type->is_event)
        return false;
    struct jfrc_cursor rest = body;
    jfrc_skip_value(&rest, type);
    if (rest.failed)
        return false;
    note_end(builder, type, body);
    builder->event_count++;
    builder->trailing_count++;
    return true;
}

/* Both kinds of record that are no event go on with a time, a duration and one more number. */
static uint64_t begin_record(struct jfrc_builder *builder, uint8_t type_id, uint64_t number)
{
    uint64_t offset = JFRC_HEADER_BYTES + builder->records.size;
    jfrc_bytes_extend(&builder->records, JFRC_PADDED_BYTES);
    jfrc_bytes_put_varint(&builder->records, type_id);
    jfrc_bytes_put_varint(&builder->records, builder->header.start_ticks);
    jfrc_bytes_put_varint(&builder->records, 0);
    jfrc_bytes_put_varint(&builder->records, number);
    return offset;
}

static void end_record(struct jfrc_builder *builder, uint64_t offset, struct jfrc_cursor rest)
{
    jfrc_bytes_put(&builder->records, rest.at, jfrc_cursor_left(&rest));
    size_t start = offset - JFRC_HEADER_BYTES;
    if (!builder->records.failed)
        jfrc_padded_put(builder->records.data + start, builder->records.size - start);
}

static bool are_pools(const struct jfrc_schema *schema, struct jfrc_cursor pools)
{
    if (jfrc_cursor_left(&pools) > JFRC_RECORD_MAX_BYTES - 8 * JFRC_VARINT_MAX_BYTES)
        return false;
    for (size_t pools_left = jfrc_cursor_count(&pools); pools_left > 0 && !pools.failed; pools_left--) {
        const struct jfrc_type *type = jfrc_schema_find_id(schema, jfrc_cursor_varint(&pools));
        if (!type || (type->kind == JFRC_KIND_STRUCT && type->field_count == 0))
            return false;
        for (size_t left = jfrc_cursor_count(&pools); left > 0 && !pools.failed; left--) {
            jfrc_cursor_skip_varint(&pools);
            jfrc_skip_value(&pools, type);
        }
    }
    return !pools.failed && jfrc_cursor_left(&pools) == 0;
}

void jfrc_builder_add_pools(struct jfrc_builder *builder, struct jfrc_cursor pools)
{
    if (!are_pools(builder->schema, pools)) {
        builder->refused_bytes += jfrc_cursor_left(&pools);
        return;
    }
    uint64_t *last = &builder->header.checkpoint_offset;
    *last = begin_record(builder, JFRC_TYPE_CHECKPOINT,
                         *last ? *last - (JFRC_HEADER_BYTES + builder->records.size) : 0);
    jfrc_bytes_put_byte(&builder->records, 0); /* its kind */
    end_record(builder, *last, pools);
    builder->trailing_count = 0;
}

size_t jfrc_builder_add(struct jfrc_builder *builder, struct jfrc_cursor records)
{
    uint64_t type_id;
    struct jfrc_cursor body;
    for (const uint8_t *start = records.at; next_record(&records, &type_id, &body); start = records.at) {
        if (type_id == JFRC_TYPE_CHECKPOINT) {
            jfrc_checkpoint_read_delta(&body);
            if (jfrc_cursor_byte(&body) & JFRC_CHECKPOINT_HEADER) /* which no longer holds */
                builder->trailing_count = 0;
            else
                jfrc_builder_add_pools(builder, body);
        } else if (type_id != JFRC_TYPE_METADATA) {
            if (accept_event(builder, type_id, body))
                jfrc_bytes_put(&builder->records, start, (size_t)(records.at - start));
            else
                builder->refused_bytes += (size_t)(records.at - start);
        }
    }
    return jfrc_cursor_left(&records);
}

void jfrc_builder_finish(struct jfrc_builder *builder, struct jfrc_cursor descriptor,
                         struct jfrc_output *output)
{
    struct jfrc_header *header = &builder->header;
    if (!header->checkpoint_offset) /* the JDK's reader needs one */
        jfrc_builder_add_pools(builder, jfrc_cursor_over("", 1));
    double seconds = builder->last_ticks ? seconds_into_chunk(builder, builder->last_ticks) : 0;
    uint64_t duration_ns = (seconds > 0 ? (uint64_t)(seconds * (double)JFRC_NS_PER_SECOND) : 0) + 1;
    if (duration_ns > header->duration_ns)
        header->duration_ns = duration_ns;

    /* With the id of the chunk before, the JDK's reader would also go by that one's types and constants. */
    header->metadata_offset =
        begin_record(builder, JFRC_TYPE_METADATA, (header->start_ns + header->duration_ns) & INT64_MAX);
    end_record(builder, header->metadata_offset, descriptor);
    header->size_bytes = JFRC_HEADER_BYTES + builder->records.size;
    header->state = JFRC_CHUNK_COMPLETE;
    header->flags = JFRC_CHUNK_FLAG_VARINTS;
    if (builder->records.failed)
        output->status = JFRC_ERROR_MEMORY;
    jfrc_output_put_chunk(output, header, builder->records.data);
    jfrc_bytes_free(&builder->records);
}
