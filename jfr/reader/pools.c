#include "jfr/reader/pools.h"

#include <inttypes.h>
#include <stdlib.h>

#include "jfr/reader/skip.h"

enum {
    FIRST_CAPACITY = 4096,
};

static enum jfrc_status make_room(struct jfrc_pools *pools)
{
    if (pools->count == JFRC_POOLS_MAX_CONSTANTS)
        return JFRC_ERROR_LIMIT;
    size_t capacity = pools->capacity ? 2 * pools->capacity : FIRST_CAPACITY;
    struct jfrc_constant *constants = reallocarray(pools->constants, capacity, sizeof *constants);
    if (!constants)
        return JFRC_ERROR_MEMORY;
    pools->constants = constants;
    pools->capacity = capacity;
    return JFRC_OK;
}

/* Only lists the constants, so that the table is made once, at its right size. */
static enum jfrc_status read_pool(struct jfrc_chunk *chunk, struct jfrc_cursor *body,
                                  const struct jfrc_type *type, size_t count)
{
    struct jfrc_pools *pools = &chunk->pools;
    struct jfrc_cursor cursor = *body;
    enum jfrc_status status = JFRC_OK;
    for (; count > 0; count--) {
        uint64_t key = jfrc_cursor_long_varint(&cursor);
        const uint8_t *at = cursor.at;
        jfrc_skip_value(&cursor, type);
        if (cursor.failed || (pools->count == pools->capacity && (status = make_room(pools))))
            break;
        jfrc_chunk_note_read(chunk, (size_t)(cursor.at - at) + 1);
        pools->constants[pools->count++] = (struct jfrc_constant){key, type, at};
    }
    *body = cursor;
    return status;
}

/* Of the listed constants with one type and key, the last takes the place of the first. */
static bool make_table(struct jfrc_pools *pools)
{
    size_t listed = pools->count;
    size_t slot_count = 16;
    while (slot_count < 2 * listed || (slot_count < 4 * listed && slot_count < 1 << 15))
        slot_count *= 2;
    pools->count = 0;
    pools->slots = calloc(slot_count, sizeof *pools->slots);
    if (!pools->slots)
        return false;
    pools->slot_mask = slot_count - 1;
    /* Addresses differ from run to run, so a file cannot be made of keys that all collide. */
    pools->seed = (uintptr_t)pools->slots * 0x9e3779b97f4a7c15U;
    struct jfrc_pools own = *pools;
    for (size_t i = 0; i < listed; i++) {
        struct jfrc_constant constant = own.constants[i];
        uint32_t *slot = jfrc_pools_slot(&own, constant.type->id, constant.key);
        if (!*slot)
            *slot = ++own.count;
        own.constants[*slot - 1] = constant;
    }
    pools->count = own.count;
    return true;
}

/* Fails only if no more constants can be kept. Damage loses the rest of this checkpoint alone. */
static enum jfrc_status read_checkpoint(struct jfrc_chunk *chunk, size_t offset)
{
    struct jfrc_open_record record = {0};
    jfrc_chunk_open_record(chunk, offset, &record);
    struct jfrc_cursor *body = &record.body;
    jfrc_checkpoint_read_delta(body);
    jfrc_cursor_byte(body); /* its kind */
    for (uint64_t pools_left = jfrc_cursor_varint(body); pools_left > 0 && !body->failed; pools_left--) {
        uint64_t pool_offset = jfrc_chunk_locate(chunk, body->at);
        uint64_t type_id = jfrc_cursor_varint(body);
        size_t count = jfrc_cursor_count(body);
        if (count == 0)
            continue;
        const struct jfrc_type *type = jfrc_chunk_find_type(chunk, type_id);
        if (!type || (type->kind == JFRC_KIND_STRUCT && type->field_count == 0)) {
            /* A pool does not state its size, so whatever follows this one cannot be found. */
            if (pools_left > 1)
                jfrc_problem_set(
                    &chunk->pools.loss, JFRC_ERROR_UNSUPPORTED, pool_offset,
                    "a constant pool of the undeclared type %" PRIu64 " hides the pools after it", type_id);
            return JFRC_OK;
        }
        enum jfrc_status status = read_pool(chunk, body, type, count);
        if (status)
            return status;
    }
    if (body->failed)
        jfrc_problem_set(&chunk->pools.loss, JFRC_ERROR_FORMAT, chunk->info.offset + offset,
                         "a checkpoint is damaged or nested too deeply, and some of its constants are lost");
    return JFRC_OK;
}

void jfrc_pools_index(struct jfrc_chunk *chunk)
{
    if (chunk->pools.is_indexed)
        return;
    chunk->pools.is_indexed = true;
    /* Newest first, as the JDK reads them: of two definitions of a key, the older checkpoint's stays. */
    enum jfrc_status status = JFRC_OK;
    for (size_t i = jfrc_offsets_count(&chunk->checkpoints); i-- > 0 && !status;)
        status = read_checkpoint(chunk, jfrc_offsets_get(&chunk->checkpoints, i));
    if (!make_table(&chunk->pools))
        status = JFRC_ERROR_MEMORY;
    if (status)
        jfrc_problem_set(&chunk->problem, status, chunk->info.offset, "the chunk's constants %s",
                         status == JFRC_ERROR_LIMIT ? "are past the limit of 2^26" : "do not fit in memory");
}

uint32_t jfrc_pools_search(struct jfrc_chunk *chunk, uint64_t type_id, uint64_t key)
{
    struct jfrc_pools *pools = &chunk->pools;
    if (!pools->is_indexed)
        jfrc_pools_index(chunk);
    uint32_t number = pools->slots ? *jfrc_pools_slot(pools, type_id, key) : 0;
    const struct jfrc_problem *loss = jfrc_problem_get(&pools->loss);
    if (!number && key != 0 && loss)
        jfrc_problem_set(&chunk->problem, loss->status, loss->offset, "%s", loss->text);
    return number;
}
