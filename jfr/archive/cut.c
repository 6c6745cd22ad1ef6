/* Builds a chunk from some of another's events. Keys and type ids stay, so values are copied as they are. */
#include <stdlib.h>

#include "jfr/archive/scrub.h"
#include "jfr/format/sized.h"
#include "jfr/reader/records.h"
#include "jfr/reader/references.h"
#include "jfr/reader/skip.h"
#include "jfr/reader/value.h"

enum {
    SECOND_NS = 1000000000,
    CHECKPOINT_BYTES = 16 << 20, /* a checkpoint ends with the pool or constant that passes this */
};

struct jfrc_cut {
    struct jfrc_chunk *chunk;
    struct jfrc_cut_opts opts;
    struct jfrc_bytes events;
    struct jfrc_bytes body; /* of the record being made */
    int64_t first_ticks;    /* the earliest start of an event */
    bool *is_used;          /* by a constant's number */
    struct jfrc_bytes used; /* of const struct jfrc_constant *, in the order found */
};

enum jfrc_status jfrc_cut_create(struct jfrc_chunk *chunk, const struct jfrc_cut_opts *opts,
                                 struct jfrc_cut **out)
{
    struct jfrc_cut_opts own;
    if (!jfrc_read_sized(&own, sizeof own, opts))
        return JFRC_ERROR_ARGUMENT;
    enum jfrc_status status = jfrc_chunk_load(chunk);
    if (status)
        return status;
    struct jfrc_cut *cut = malloc(sizeof *cut);
    bool *is_used = calloc((size_t)jfrc_chunk_constant_count(chunk) + 1, sizeof *is_used);
    if (!cut || !is_used) {
        free(cut);
        free(is_used);
        return JFRC_ERROR_MEMORY;
    }
    *cut = (struct jfrc_cut){.chunk = chunk, .opts = own, .first_ticks = INT64_MAX, .is_used = is_used};
    *out = cut;
    return JFRC_OK;
}

void jfrc_cut_destroy(struct jfrc_cut *cut)
{
    if (!cut)
        return;
    jfrc_bytes_free(&cut->events);
    jfrc_bytes_free(&cut->body);
    jfrc_bytes_free(&cut->used);
    free(cut->is_used);
    free(cut);
}

static void use_key(void *context, const struct jfrc_reference *reference)
{
    struct jfrc_cut *cut = context;
    uint32_t number = jfrc_pools_find(cut->chunk, reference->pool->id, reference->key);
    if (number && !cut->is_used[number]) {
        cut->is_used[number] = true;
        const struct jfrc_constant *constant = &cut->chunk->pools.constants[number - 1];
        jfrc_bytes_put(&cut->used, &constant, sizeof(const struct jfrc_constant *));
    }
}

enum jfrc_status jfrc_cut_add(struct jfrc_cut *cut, struct jfrc_value event)
{
    if (event.kind != JFRC_KIND_STRUCT || !event.type->is_event || event.field || event.constant ||
        jfrc_value_chunk(&event) != cut->chunk)
        return JFRC_ERROR_ARGUMENT;
    struct jfrc_bytes *body = &cut->body;
    body->size = 0;
    jfrc_bytes_put_varint(body, event.type->id);
    size_t fields_start = body->size;
    if (!cut->opts.mask || !jfrc_scrub_put_fields(body, event, cut->opts.mask)) {
        const uint8_t *fields = event.opaque[JFRC_VALUE_BYTES];
        struct jfrc_cursor cursor = {.at = fields, .end = cut->chunk->end};
        jfrc_skip_value(&cursor, event.type);
        jfrc_bytes_put(body, fields, (size_t)(cursor.at - fields));
    }
    if (body->failed)
        return JFRC_ERROR_MEMORY;
    /* The copy is searched, so that a pooled string that was masked is not kept. */
    struct jfrc_cursor copy = {.at = body->data + fields_start, .end = body->data + body->size};
    int64_t start_ticks = (int64_t)jfrc_cursor_varint(&(struct jfrc_cursor){.at = copy.at, .end = copy.end});
    cut->first_ticks = start_ticks < cut->first_ticks ? start_ticks : cut->first_ticks;
    jfrc_references_walk(&copy, event.type, use_key, cut);
    jfrc_record_put(&cut->events, body);
    return cut->events.failed || cut->used.failed ? JFRC_ERROR_MEMORY : JFRC_OK;
}

static const struct jfrc_constant **used_constants(const struct jfrc_cut *cut, size_t *count)
{
    *count = cut->used.size / sizeof(const struct jfrc_constant *);
    return (const struct jfrc_constant **)(void *)cut->used.data;
}

static int compare_constants(const void *left, const void *right)
{
    const struct jfrc_constant *a = *(const struct jfrc_constant *const *)left;
    const struct jfrc_constant *b = *(const struct jfrc_constant *const *)right;
    return a->type->id != b->type->id ? (a->type->id > b->type->id) - (a->type->id < b->type->id)
                                      : (a > b) - (a < b);
}

/* The list grows while it is read, until the constants that constants use are all in it. */
static void close_over_constants(struct jfrc_cut *cut)
{
    size_t count;
    for (size_t i = 0; used_constants(cut, &count) && i < count; i++) {
        const struct jfrc_constant *constant = used_constants(cut, &count)[i];
        struct jfrc_cursor cursor = {.at = constant->at, .end = cut->chunk->end};
        jfrc_references_walk(&cursor, constant->type, use_key, cut);
        jfrc_chunk_note_read(cut->chunk, (size_t)(cursor.at - constant->at));
    }
    if (cut->used.data)
        qsort(cut->used.data, count, sizeof(const struct jfrc_constant *), compare_constants);
}

/* Writes a pool of the constants from `*next` on, as many as are of one type and fit. */
static void put_pool(struct jfrc_cut *cut, struct jfrc_bytes *pools, size_t *next)
{
    size_t count;
    const struct jfrc_constant **constants = used_constants(cut, &count);
    uint64_t type_id = constants[*next]->type->id;
    jfrc_bytes_put_varint(pools, type_id);
    size_t count_offset = pools->size;
    jfrc_bytes_extend(pools, JFRC_PADDED_BYTES);
    size_t first = *next;
    do {
        const struct jfrc_constant *constant = constants[*next];
        struct jfrc_cursor cursor = {.at = constant->at, .end = cut->chunk->end};
        jfrc_skip_value(&cursor, constant->type);
        jfrc_bytes_put_varint(pools, constant->key);
        jfrc_bytes_put(pools, constant->at, (size_t)(cursor.at - constant->at));
    } while (++*next < count && constants[*next]->type->id == type_id && pools->size < CHECKPOINT_BYTES);
    if (!pools->failed)
        jfrc_padded_put(pools->data + count_offset, *next - first);
}

/* `out` starts with the header. Returns the offset of the last checkpoint. */
static uint64_t put_checkpoints(struct jfrc_cut *cut, struct jfrc_bytes *out, uint64_t ticks)
{
    size_t count;
    used_constants(cut, &count);
    struct jfrc_bytes pools = {0};
    uint64_t offset = 0;
    for (size_t next = 0; next < count || offset == 0;) {
        size_t pool_count = 0;
        for (pools.size = 0; next < count && pools.size < CHECKPOINT_BYTES; pool_count++)
            put_pool(cut, &pools, &next);
        out->failed |= pools.failed;
        if (out->failed)
            break;
        offset = jfrc_checkpoint_put(out, offset, ticks, pool_count, &pools);
    }
    jfrc_bytes_free(&pools);
    return offset;
}

/*
 * The oldest comes first. Returns the offset of the last record. A chunk without events gets other ids, so
 * that the JDK makes its parsers anew after it: each remembers the last constant that it read.
 */
static uint64_t put_metadata(struct jfrc_cut *cut, struct jfrc_bytes *out, uint64_t ticks)
{
    uint64_t offset = 0;
    for (size_t i = cut->chunk->schema_count; i-- > 0;) {
        struct jfrc_cursor descriptor = cut->chunk->descriptors[i];
        offset = out->size;
        jfrc_metadata_put(out, ticks, descriptor.at, jfrc_cursor_left(&descriptor), cut->events.size == 0);
    }
    return offset;
}

/* The start moves by whole seconds, and not past an event, so that the times of events stay. */
static void narrow_time(const struct jfrc_cut *cut, struct jfrc_header *header)
{
    int64_t start_ns = (int64_t)header->start_ns;
    int64_t start_ticks = (int64_t)header->start_ticks;
    if (cut->opts.end_ns > start_ns && (uint64_t)cut->opts.end_ns - header->start_ns < header->duration_ns)
        header->duration_ns = (uint64_t)cut->opts.end_ns - header->start_ns;
    if (cut->opts.start_ns <= start_ns || cut->first_ticks <= start_ticks ||
        (int64_t)header->ticks_per_second <= 0)
        return;
    uint64_t lead_ns = (uint64_t)cut->opts.start_ns - header->start_ns;
    uint64_t seconds = (lead_ns < header->duration_ns ? lead_ns : header->duration_ns) / SECOND_NS;
    uint64_t quiet_seconds = ((uint64_t)cut->first_ticks - header->start_ticks) / header->ticks_per_second;
    seconds = quiet_seconds < seconds ? quiet_seconds : seconds;
    header->start_ns += seconds * SECOND_NS;
    header->duration_ns -= seconds * SECOND_NS;
    header->start_ticks += seconds * header->ticks_per_second;
}

enum jfrc_status jfrc_cut_write(struct jfrc_cut *cut, jfrc_write_fn *write, void *context)
{
    struct jfrc_header header = cut->chunk->header;
    narrow_time(cut, &header);
    close_over_constants(cut);
    /* With types and constants ahead of the events, a copy that is cut short can still be read. */
    struct jfrc_bytes front = {0};
    jfrc_bytes_extend(&front, JFRC_HEADER_BYTES);
    header.metadata_offset = put_metadata(cut, &front, header.start_ticks);
    header.checkpoint_offset = put_checkpoints(cut, &front, header.start_ticks);
    header.size_bytes = front.size + cut->events.size;
    header.state = JFRC_CHUNK_COMPLETE;
    enum jfrc_status status =
        front.failed || cut->used.failed || cut->events.failed ? JFRC_ERROR_MEMORY : JFRC_OK;
    if (!status) {
        jfrc_header_encode(&header, front.data);
        status = write(context, front.data, front.size);
    }
    if (!status && cut->events.size > 0)
        status = write(context, cut->events.data, cut->events.size);
    jfrc_bytes_free(&front);
    return status;
}
