#include "jfr/blackbox/joining.h"

#include <inttypes.h>
#include <stdlib.h>

#include "jfr/blackbox/chunk_builder.h"
#include "jfr/reader/chunk.h"
#include "jfr/reader/records.h"
#include "jfr/reader/skip.h"
#include "os/time.h"

struct clocks {
    const struct jfrc_header *from;
    uint64_t start_ticks, ticks_per_second;
};

static uint64_t scaled(uint64_t amount, uint64_t by, uint64_t per)
{
    __int128 product = (__int128)(int64_t)amount * (__int128)by;
    return (uint64_t)((product + (product < 0 ? -1 : 1) * (__int128)(per / 2)) / (__int128)per);
}

/* The two extremes stand for "not known" and "for ever". */
static uint64_t retimed(const struct clocks *clocks, const struct jfrc_field *field, uint64_t ticks)
{
    if (ticks == (uint64_t)INT64_MIN || ticks == INT64_MAX)
        return ticks;
    bool is_moment = field->flags & JFRC_FIELD_IS_TIMESTAMP;
    return (is_moment ? clocks->start_ticks : 0) + scaled(ticks - (is_moment ? clocks->from->start_ticks : 0),
                                                          clocks->ticks_per_second,
                                                          clocks->from->ticks_per_second);
}

static void put_fields(struct jfrc_bytes *out, struct jfrc_cursor *in, const struct jfrc_type *type,
                       const struct clocks *clocks, int depth)
{
    for (const struct jfrc_field *field = type->fields; field < type->fields + type->field_count; field++) {
        bool has_ticks =
            field->time_unit == JFRC_TIME_TICKS && !field->is_pooled && field->type->kind == JFRC_KIND_LONG;
        bool is_nested =
            field->type->kind == JFRC_KIND_STRUCT && !field->is_pooled && depth < JFRC_VALUE_MAX_DEPTH;
        const uint8_t *start = in->at;
        size_t count = !has_ticks && !is_nested ? 0 : field->is_array ? jfrc_cursor_count(in) : 1;
        if (!has_ticks && !is_nested)
            jfrc_skip_field(in, field);
        if (in->failed)
            return;
        jfrc_bytes_put(out, start, (size_t)(in->at - start));
        for (; count > 0 && !in->failed; count--) {
            if (has_ticks)
                jfrc_bytes_put_varint(out, retimed(clocks, field, jfrc_cursor_varint(in)));
            else
                put_fields(out, in, field->type, clocks, depth + 1);
        }
    }
}

/* One chunk on its way. */
struct rewriting {
    struct clocks clocks;
    const struct jfrc_schema *schema; /* as it was */
    const uint64_t *ids;
    struct jfrc_builder builder;
    struct jfrc_bytes body, record;
};

static const struct jfrc_type *put_type_id(struct rewriting *rewriting, uint64_t id, struct jfrc_cursor *in)
{
    const struct jfrc_type *type = jfrc_schema_find_id(rewriting->schema, id);
    if (type)
        jfrc_bytes_put_varint(&rewriting->body, rewriting->ids[type->index]);
    else
        jfrc_cursor_fail(in);
    return type;
}

/* No constant of any recorder holds ticks. */
static void add_checkpoint(struct rewriting *rewriting, struct jfrc_cursor *in)
{
    struct jfrc_bytes *out = &rewriting->body;
    jfrc_checkpoint_read_delta(in);
    if (jfrc_cursor_byte(in) & JFRC_CHECKPOINT_HEADER) /* which no longer holds */
        return;
    size_t pools_left = jfrc_cursor_count(in);
    for (jfrc_bytes_put_varint(out, pools_left); pools_left > 0 && !in->failed; pools_left--) {
        const struct jfrc_type *type = put_type_id(rewriting, jfrc_cursor_varint(in), in);
        const uint8_t *start = in->at;
        for (size_t left = jfrc_cursor_count(in); left > 0 && !in->failed; left--) {
            jfrc_cursor_skip_varint(in);
            jfrc_skip_value(in, type);
        }
        jfrc_bytes_put(out, start, (size_t)(in->at - start));
    }
    if (!in->failed && !out->failed)
        jfrc_builder_add_pools(&rewriting->builder, jfrc_cursor_over(out->data, out->size));
}

static void add_event(struct rewriting *rewriting, uint64_t type_id, struct jfrc_cursor *in)
{
    const struct jfrc_type *type = put_type_id(rewriting, type_id, in);
    if (type)
        put_fields(&rewriting->body, in, type, &rewriting->clocks, 0);
    jfrc_record_put(&rewriting->record, &rewriting->body);
    if (!in->failed && !rewriting->record.failed)
        jfrc_builder_add(&rewriting->builder,
                         jfrc_cursor_over(rewriting->record.data, rewriting->record.size));
}

static void add_records(struct rewriting *rewriting, const struct jfrc_chunk *chunk)
{
    struct jfrc_builder *builder = &rewriting->builder;
    struct jfrc_open_record record;
    uint64_t offset = JFRC_HEADER_BYTES;
    for (; jfrc_chunk_open_record(chunk, offset, &record) && !builder->records.failed;
         offset += record.size_bytes) {
        rewriting->body.size = rewriting->record.size = 0;
        if (record.type_id == JFRC_TYPE_CHECKPOINT)
            add_checkpoint(rewriting, &record.body);
        else if (record.type_id != JFRC_TYPE_METADATA)
            add_event(rewriting, record.type_id, &record.body);
        builder->records.failed |= rewriting->body.failed || rewriting->record.failed;
        builder->refused_bytes += record.body.failed ? record.size_bytes : 0;
    }
    builder->refused_bytes += chunk->info.size_bytes - offset;
    jfrc_bytes_free(&rewriting->body);
    jfrc_bytes_free(&rewriting->record);
}

static void write_rewritten(struct jfrc_joint *joint, struct rewriting *rewriting,
                            const struct jfrc_chunk *chunk, struct jfrc_cursor descriptor)
{
    struct jfrc_builder *builder = &rewriting->builder;
    builder->header = chunk->header;
    builder->header.start_ticks = rewriting->clocks.start_ticks;
    /* jfrc tells processes apart by their rates. One tick a second moves no time. */
    builder->header.ticks_per_second = rewriting->clocks.ticks_per_second + (joint->life_count - 1) % 2;
    builder->header.checkpoint_offset = 0;
    if (joint->needs_gap) {
        struct jfrc_builder gap = *builder;
        gap.header.duration_ns = 0;
        jfrc_builder_finish(&gap, descriptor, joint->output);
        joint->needs_gap = false;
    }
    add_records(rewriting, chunk);
    jfrc_builder_finish(builder, descriptor, joint->output);
    if (builder->refused_bytes > 0)
        jfrc_output_note(joint->output, JFRC_RECOVERY_LOSS, joint->path,
                         "%" PRIu64 " bytes of a chunk are damaged or of unknown types, and are left out",
                         builder->refused_bytes);
}

static enum jfrc_status rewrite(struct jfrc_joint *joint, const struct jfrc_chunk *chunk, const uint64_t *ids)
{
    const struct jfrc_header *first = &joint->first;
    uint64_t lead_ticks =
        scaled(chunk->header.start_ns - first->start_ns, first->ticks_per_second, JFRC_NS_PER_SECOND);
    struct rewriting rewriting = {
        .clocks = {&chunk->header, first->start_ticks + lead_ticks, first->ticks_per_second},
        .schema = chunk->schemas[0]->schema,
        .ids = ids};
    struct jfrc_bytes descriptor = {0};
    struct jfrc_schema *schema = NULL;
    jfrc_type_ids_put_descriptor(&descriptor, chunk->descriptors[0], rewriting.schema, ids);
    enum jfrc_status status =
        descriptor.failed ? JFRC_ERROR_MEMORY : jfrc_schema_parse(descriptor.data, descriptor.size, &schema);
    rewriting.builder.schema = schema;
    if (!status)
        write_rewritten(joint, &rewriting, chunk, jfrc_cursor_over(descriptor.data, descriptor.size));
    jfrc_schema_destroy(schema);
    jfrc_bytes_free(&descriptor);
    return status;
}

static enum jfrc_status take_chunk(struct jfrc_output *input, struct jfrc_chunk *chunk)
{
    struct jfrc_joint *joint = (struct jfrc_joint *)input;
    enum jfrc_status status =
        jfrc_is_clock_rate(chunk->header.ticks_per_second) ? jfrc_chunk_load(chunk) : JFRC_ERROR_FORMAT;
    uint64_t *ids = NULL;
    if (!status) {
        joint->first = joint->life_count == 0 ? chunk->header : joint->first;
        joint->needs_gap |= joint->is_new_life;
        joint->life_count += joint->is_new_life;
        joint->is_new_life = false;
        ids = jfrc_type_ids_assign(&joint->type_ids, chunk->schemas[0]->schema, joint->life_count == 1);
        status = !ids ? JFRC_ERROR_MEMORY : joint->life_count > 1 ? rewrite(joint, chunk, ids) : JFRC_OK;
    }
    free(ids);
    if (!status && joint->life_count == 1)
        jfrc_output_put_chunk(joint->output, &chunk->header, chunk->start + JFRC_HEADER_BYTES);
    if (status && status != JFRC_ERROR_MEMORY)
        jfrc_output_note(joint->output, JFRC_RECOVERY_LOSS, joint->path, "a damaged chunk is left out");
    return status == JFRC_ERROR_MEMORY ? status : joint->output->status;
}

void jfrc_joint_begin(struct jfrc_joint *joint, struct jfrc_output *output, const char *path)
{
    joint->input = (struct jfrc_output){.opts = output->opts, .take = take_chunk};
    joint->output = output;
    joint->is_new_life = true;
    joint->path = path;
}

void jfrc_joint_end(struct jfrc_joint *joint)
{
    if (!joint->output->status)
        joint->output->status = joint->input.status;
}
