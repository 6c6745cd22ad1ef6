/* Finds a chunk's records and types. */
#include "jfr/reader/chunk.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>

void jfrc_chunk_destroy(struct jfrc_chunk *chunk)
{
    if (!chunk)
        return;
    for (size_t i = 0; i < chunk->schema_count; i++)
        jfrc_shared_schema_release(chunk->schemas[i]);
    jfrc_metadata_cache_destroy(chunk->cache);
    free(chunk->types);
    free(chunk->pools.constants);
    free(chunk->pools.slots);
    jfrc_bytes_free(&chunk->spans.list);
    jfrc_bytes_free(&chunk->checkpoints);
    jfrc_bytes_free(&chunk->metadata);
    jfrc_bytes_free(&chunk->text);
    jfrc_bytes_free(&chunk->converted);
    jfrc_holding_release(&chunk->holding);
    free(chunk);
}

const struct jfrc_chunk_details *jfrc_chunk_info(const struct jfrc_chunk *chunk)
{
    return &chunk->info;
}

const struct jfrc_problem *jfrc_chunk_problem(const struct jfrc_chunk *chunk)
{
    return jfrc_problem_get(&chunk->problem);
}

void jfrc_chunk_set_clock(struct jfrc_chunk *chunk, struct jfrc_clock clock)
{
    chunk->clock = clock;
}

void jfrc_chunk_trim(struct jfrc_chunk *chunk)
{
    chunk->read_bytes = 0;
    if (chunk->holding.is_mapping && chunk->holding.size_bytes > JFRC_CHUNK_RESIDENT_BYTES)
        madvise(chunk->holding.base, chunk->holding.size_bytes, MADV_DONTNEED);
}

static void note_record(struct jfrc_chunk *chunk, size_t offset, uint64_t type_id)
{
    if (type_id == JFRC_TYPE_METADATA)
        jfrc_bytes_put(&chunk->metadata, &offset, sizeof offset);
    else if (type_id == JFRC_TYPE_CHECKPOINT)
        jfrc_bytes_put(&chunk->checkpoints, &offset, sizeof offset);
}

/* Past a damaged record, only the header and the chain of checkpoints lead to types and constants. */
static void find_records_past_damage(struct jfrc_chunk *chunk)
{
    struct jfrc_open_record record;
    uint64_t offset = chunk->header.metadata_offset;
    if (offset > chunk->records_end && jfrc_chunk_open_record(chunk, offset, &record) &&
        record.type_id == JFRC_TYPE_METADATA)
        note_record(chunk, (size_t)offset, record.type_id);

    struct jfrc_bytes chain = {0};
    uint64_t limit = chunk->info.size_bytes;
    for (offset = chunk->header.checkpoint_offset;
         offset > chunk->records_end && offset < limit && jfrc_chunk_open_record(chunk, offset, &record) &&
         record.type_id == JFRC_TYPE_CHECKPOINT && record.size_bytes <= limit - offset;
         offset += jfrc_checkpoint_read_delta(&record.body)) {
        jfrc_bytes_put(&chain, &(size_t){(size_t)offset}, sizeof(size_t));
        limit = offset;
    }
    for (size_t i = jfrc_offsets_count(&chain); i-- > 0;)
        note_record(chunk, jfrc_offsets_get(&chain, i), JFRC_TYPE_CHECKPOINT);
    jfrc_bytes_free(&chain);
}

/* Returns the end of the span that begins at `start`, which is `start` if no whole record is there. */
static size_t scan_span(struct jfrc_chunk *chunk, size_t start)
{
    struct jfrc_span span = {.start = start};
    uint64_t previous_id = JFRC_TYPE_METADATA;
    size_t offset = start;
    for (struct jfrc_open_record record;
         offset - start < JFRC_SPAN_BYTES && jfrc_chunk_open_record(chunk, offset, &record);) {
        offset += record.size_bytes;
        /* Each size depends on the one before, so the processor would wait at every new page. */
        __builtin_prefetch((const void *)((uintptr_t)record.body.at + JFRC_SPAN_BYTES / 2));
        if (record.type_id <= JFRC_TYPE_CHECKPOINT)
            note_record(chunk, offset - record.size_bytes, record.type_id);
        else if (record.type_id != previous_id)
            jfrc_spans_note(&chunk->spans, &span, record.type_id);
        else
            offset = jfrc_chunk_pass_alike(chunk, offset, start + JFRC_SPAN_BYTES, previous_id);
        previous_id = record.type_id;
    }
    jfrc_bytes_put(&chunk->spans.list, &span, sizeof span);
    jfrc_chunk_note_read(chunk, offset - start);
    return offset;
}

/* One pass over the sizes finds what the header would lead to, and works without a finished header. */
static void find_records(struct jfrc_chunk *chunk)
{
    size_t offset = JFRC_HEADER_BYTES;
    for (size_t end; (end = scan_span(chunk, offset)) > offset;)
        offset = end;
    chunk->records_end = offset;
    if (offset < chunk->info.size_bytes)
        find_records_past_damage(chunk);
}

static void report_missing_records(struct jfrc_chunk *chunk)
{
    uint64_t offset = chunk->info.offset + chunk->records_end;
    const char *outcome = chunk->metadata.size
                              ? "the events before this point are read, but may lack constants"
                              : "without its metadata none of its events can be read";
    if (chunk->is_unfinished)
        jfrc_problem_set(&chunk->problem, JFRC_ERROR_TRUNCATED, offset,
                         "the chunk at offset %" PRIu64 " is unfinished; %s", chunk->info.offset, outcome);
    else if (chunk->info.size_bytes < chunk->header.size_bytes)
        jfrc_problem_set(&chunk->problem, JFRC_ERROR_TRUNCATED, offset,
                         "truncated: the chunk at offset %" PRIu64 " has %" PRIu64 " of its %" PRIu64
                         " bytes; %s",
                         chunk->info.offset, chunk->info.size_bytes, chunk->header.size_bytes, outcome);
    else if (chunk->records_end < chunk->info.size_bytes)
        jfrc_problem_set(&chunk->problem, JFRC_ERROR_FORMAT, offset,
                         "a record of the chunk at offset %" PRIu64 " has an impossible size; %s",
                         chunk->info.offset, outcome);
    else if (!chunk->metadata.size)
        jfrc_problem_set(&chunk->problem, JFRC_ERROR_FORMAT, chunk->info.offset, "the chunk has no metadata");
}

static int compare_types(const void *left, const void *right)
{
    uint64_t a = (*(const struct jfrc_type *const *)left)->id;
    uint64_t b = (*(const struct jfrc_type *const *)right)->id;
    return (a > b) - (a < b);
}

static const struct jfrc_type *find_known_type(const struct jfrc_chunk *chunk, uint64_t id)
{
    const struct jfrc_type *type = NULL;
    for (size_t i = 0; i < chunk->schema_count && !type; i++)
        type = jfrc_schema_find_id(chunk->schemas[i]->schema, id);
    return type;
}

/* Takes over `shared`, and keeps it only if it declares something new. */
static enum jfrc_status add_schema(struct jfrc_chunk *chunk, struct jfrc_shared_schema *shared,
                                   struct jfrc_cursor descriptor)
{
    const struct jfrc_schema *schema = shared->schema;
    size_t added = 0;
    for (size_t i = 0; i < schema->type_count; i++)
        added += !find_known_type(chunk, schema->types[i].id);
    bool fits = chunk->schema_count < JFRC_CHUNK_MAX_SCHEMAS;
    size_t item_bytes = sizeof(const struct jfrc_type *);
    const struct jfrc_type **types =
        added && fits ? reallocarray(chunk->types, chunk->type_count + added, item_bytes) : NULL;
    if (!types) {
        jfrc_shared_schema_release(shared);
        return !added ? JFRC_OK : fits ? JFRC_ERROR_MEMORY : JFRC_ERROR_LIMIT;
    }
    for (size_t i = 0; i < schema->type_count; i++) {
        if (!find_known_type(chunk, schema->types[i].id))
            types[chunk->type_count++] = &schema->types[i];
    }
    if (chunk->schema_count > 0)
        qsort(types, chunk->type_count, item_bytes, compare_types);
    chunk->types = types;
    chunk->descriptors[chunk->schema_count] = descriptor;
    chunk->schemas[chunk->schema_count++] = shared;
    return JFRC_OK;
}

/* Reads the newest metadata record that has not been read yet. */
static void read_metadata(struct jfrc_chunk *chunk)
{
    size_t offset = jfrc_offsets_get(&chunk->metadata, jfrc_offsets_count(&chunk->metadata) - 1);
    chunk->metadata.size -= sizeof offset;
    struct jfrc_open_record record = {0};
    jfrc_chunk_open_record(chunk, offset, &record);
    jfrc_cursor_skip_varints(&record.body, 3); /* start, duration and id */

    struct jfrc_shared_schema *schema;
    enum jfrc_status status =
        jfrc_shared_schema_acquire(chunk->cache, record.body.at, jfrc_cursor_left(&record.body), &schema);
    if (!status)
        status = add_schema(chunk, schema, record.body);
    if (status)
        jfrc_problem_set(&chunk->problem, status, chunk->info.offset + offset, "a metadata record %s",
                         jfrc_metadata_failure(status));
}

enum jfrc_status jfrc_chunk_load(struct jfrc_chunk *chunk)
{
    if (chunk->is_loaded)
        return chunk->load_status;
    chunk->is_loaded = true;
    find_records(chunk);
    if (chunk->metadata.failed || chunk->spans.list.failed || chunk->checkpoints.failed)
        jfrc_problem_set(&chunk->problem, JFRC_ERROR_MEMORY, chunk->info.offset, "out of memory");
    report_missing_records(chunk);
    while (chunk->metadata.size && !chunk->schema_count)
        read_metadata(chunk);

    if (!chunk->schema_count) {
        jfrc_problem_set(&chunk->problem, JFRC_ERROR_FORMAT, chunk->info.offset,
                         "the chunk declares no types");
        chunk->load_status = chunk->problem.problem.status;
        return chunk->load_status;
    }
    int64_t utc_offset_s = chunk->schemas[0]->schema->utc_offset_ms / 1000;
    if (llabs(utc_offset_s) <= 18 * 60 * 60)
        chunk->info.utc_offset_s = (int32_t)utc_offset_s;
    return JFRC_OK;
}

/*
 * The newest metadata nearly always declares all that the older ones did, so those are read only when
 * an id is missing.
 */
const struct jfrc_type *jfrc_chunk_find_type(struct jfrc_chunk *chunk, uint64_t id)
{
    const struct jfrc_type *type = find_known_type(chunk, id);
    while (!type && chunk->metadata.size) {
        read_metadata(chunk);
        type = find_known_type(chunk, id);
    }
    return type;
}

const struct jfrc_type *jfrc_chunk_type(struct jfrc_chunk *chunk, size_t index)
{
    jfrc_chunk_load(chunk);
    while (chunk->metadata.size)
        read_metadata(chunk);
    return index < chunk->type_count ? chunk->types[index] : NULL;
}

bool jfrc_chunk_next_record(struct jfrc_chunk *chunk, struct jfrc_record *record)
{
    uint64_t offset = record->offset ? record->offset + record->size_bytes : JFRC_HEADER_BYTES;
    struct jfrc_open_record next;
    if (!jfrc_chunk_open_record(chunk, offset, &next))
        return false;
    jfrc_chunk_note_read(chunk, next.size_bytes);
    *record = (struct jfrc_record){.offset = offset, .size_bytes = next.size_bytes, .type_id = next.type_id};
    return true;
}
