/* What the parts of the reader know of a chunk. */
#ifndef JFRC_READER_CHUNK_H
#define JFRC_READER_CHUNK_H

#include "jfr/format/cursor.h"
#include "jfr/format/header.h"
#include "jfr/format/schema.h"
#include "jfr/reader/input.h"
#include "jfr/reader/schemas.h"
#include "jfr/reader/spans.h"

enum {
    JFRC_CHUNK_MAX_SCHEMAS = 64,          /* metadata records that add types which later ones lack */
    JFRC_CHUNK_RESIDENT_BYTES = 16 << 20, /* how much of a large mapped chunk is read between trims */
};

struct jfrc_constant {
    uint64_t key;
    const struct jfrc_type *type;
    const uint8_t *at; /* its encoded value, which is known to be whole */
};

/* The index of the constants, which pools.h builds. Starts zeroed. */
struct jfrc_pools {
    bool is_indexed;
    struct jfrc_constant *constants; /* constant number n is at n - 1 */
    uint32_t count;
    size_t capacity;
    uint32_t *slots; /* open addressing, at most half full; constant numbers, or 0 */
    size_t slot_mask;
    uint64_t seed;
    struct jfrc_problem_slot loss; /* why some constants are unknown; told only if one is missed */
};

struct jfrc_chunk {
    struct jfrc_chunk_details info;
    struct jfrc_header header;
    struct jfrc_clock clock; /* the one in use */
    struct jfrc_holding holding;
    struct jfrc_bytes converted; /* what a chunk of format 0.9 is read from */
    struct jfrc_metadata_cache *cache;
    const uint8_t *start;
    const uint8_t *end;
    bool is_unfinished; /* and that is a problem, as it is not for a live reader */
    size_t read_bytes;  /* since the last trim */
    struct jfrc_problem_slot problem;

    /* From jfrc_chunk_load(). */
    bool is_loaded;
    enum jfrc_status load_status;
    size_t records_end; /* the records before this offset are whole */
    struct jfrc_spans spans;
    struct jfrc_bytes checkpoints;                              /* size_t offsets, rising */
    struct jfrc_bytes metadata;                                 /* likewise */
    struct jfrc_shared_schema *schemas[JFRC_CHUNK_MAX_SCHEMAS]; /* newest first */
    struct jfrc_cursor descriptors[JFRC_CHUNK_MAX_SCHEMAS];     /* where each of those is stored */
    size_t schema_count;
    const struct jfrc_type **types; /* by rising id; for each id, the newest declaration */
    size_t type_count;

    struct jfrc_pools pools;
    struct jfrc_bytes text; /* the last string that needed converting */
};

/* A record, with a cursor over what follows its type id. */
struct jfrc_open_record {
    struct jfrc_cursor body;
    uint64_t type_id;
    size_t size_bytes;
};

/* False if no whole record is at `offset`. */
static inline bool jfrc_chunk_open_record(const struct jfrc_chunk *chunk, uint64_t offset,
                                          struct jfrc_open_record *record)
{
    if (offset < JFRC_HEADER_BYTES || offset >= chunk->info.size_bytes)
        return false;
    const uint8_t *start = chunk->start + offset;
    struct jfrc_cursor cursor = {.at = start, .end = chunk->end};
    uint64_t size = jfrc_cursor_short_varint(&cursor);
    uint64_t type_id = jfrc_cursor_short_varint(&cursor);
    if (cursor.failed || size < (size_t)(cursor.at - start) || size > (size_t)(chunk->end - start))
        return false;
    *record = (struct jfrc_open_record){{.at = cursor.at, .end = start + size}, type_id, (size_t)size};
    return true;
}

/* Passes the records before `limit` that have a size of one byte and this type, as most have. */
static inline size_t jfrc_chunk_pass_alike(const struct jfrc_chunk *chunk, size_t offset, size_t limit,
                                           uint64_t type_id)
{
    uint8_t id[JFRC_VARINT_MAX_BYTES] = {0};
    size_t id_bytes = (size_t)(jfrc_varint_put(id, type_id) - id);
    if (id_bytes > 2 || limit + INT8_MAX > chunk->info.size_bytes)
        return offset;
    uint32_t expected = (uint32_t)(id[0] << 8 | id[1] << 16), mask = id_bytes == 1 ? 0xff80 : 0xffff80;
    const uint8_t *at = chunk->start + offset;
    for (uint32_t head; at < chunk->start + limit; at += *at) {
        memcpy(&head, at, sizeof head);
        if ((le32toh(head) & mask) != expected || *at <= id_bytes)
            break;
        __builtin_prefetch((const void *)((uintptr_t)at + JFRC_SPAN_BYTES / 2));
    }
    return (size_t)(at - chunk->start);
}

/* Reads a checkpoint's first fields: the last is the distance to the checkpoint before it. */
static inline uint64_t jfrc_checkpoint_read_delta(struct jfrc_cursor *body)
{
    jfrc_cursor_skip_varints(body, 2); /* start and duration */
    return jfrc_cursor_varint(body);
}

static inline size_t jfrc_offsets_count(const struct jfrc_bytes *offsets)
{
    return offsets->size / sizeof(size_t);
}

static inline size_t jfrc_offsets_get(const struct jfrc_bytes *offsets, size_t index)
{
    return ((const size_t *)(const void *)offsets->data)[index];
}

/* The offset in the input of a place in the chunk. */
static inline uint64_t jfrc_chunk_locate(const struct jfrc_chunk *chunk, const uint8_t *at)
{
    return chunk->info.offset + (uint64_t)(at - chunk->start);
}

/* Gives the pages of a large mapped chunk back to the kernel, which still has them cached. */
void jfrc_chunk_trim(struct jfrc_chunk *chunk);

/* Whoever passes over the chunk says so, and resident memory then does not grow with its size. */
static inline void jfrc_chunk_note_read(struct jfrc_chunk *chunk, size_t bytes)
{
    chunk->read_bytes += bytes;
    if (__builtin_expect(chunk->read_bytes > JFRC_CHUNK_RESIDENT_BYTES, 0))
        jfrc_chunk_trim(chunk);
}

/* Ends a sentence about metadata that was refused. */
static inline const char *jfrc_metadata_failure(enum jfrc_status status)
{
    return status == JFRC_ERROR_FORMAT  ? "is damaged"
           : status == JFRC_ERROR_LIMIT ? "is past the limits on types, fields or nesting"
                                        : "does not fit in memory";
}

/* NULL if none of the loaded chunk's metadata records declares `id`. */
const struct jfrc_type *jfrc_chunk_find_type(struct jfrc_chunk *chunk, uint64_t id);

#endif
