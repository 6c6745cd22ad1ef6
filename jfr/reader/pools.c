#include "jfr/reader/pools.h"

#include <inttypes.h>
#include <stdlib.h>

#include "jfr/reader/skip.h"

enum {
    FIRST_SLOT_COUNT = 1024,
};

/* The slot that holds the constant, or the empty one where it would go. */
static inline uint32_t *find_slot(const struct jfrc_pools *pools, uint64_t type_id, uint64_t key)
{
    uint64_t hash = (key ^ pools->seed) * 0x9e3779b97f4a7c15U;
    hash = ((hash ^ hash >> 32) + type_id) * 0xd6e8feb86659fd93U;
    for (size_t index = (size_t)(hash >> 36);; index++) {
        uint32_t *slot = &pools->slots[index & pools->slot_mask];
        if (!*slot)
            return slot;
        const struct jfrc_constant *constant = &pools->constants[*slot - 1];
        if (constant->key == key && constant->type->id == type_id)
            return slot;
    }
}

static bool grow(struct jfrc_pools *pools)
{
    size_t slot_count = pools->slots ? (pools->slot_mask + 1) * 2 : FIRST_SLOT_COUNT;
    struct jfrc_constant *constants = reallocarray(pools->constants, slot_count / 2, sizeof *constants);
    if (!constants)
        return false;
    pools->constants = constants;
    uint32_t *slots = calloc(slot_count, sizeof *slots);
    if (!slots)
        return false;
    free(pools->slots);
    pools->slots = slots;
    pools->slot_mask = slot_count - 1;
    /* Addresses differ from run to run, so a file cannot be made of keys that all collide. */
    pools->seed = (uintptr_t)slots * 0x9e3779b97f4a7c15U;
    for (uint32_t i = 0; i < pools->count; i++)
        *find_slot(pools, constants[i].type->id, constants[i].key) = i + 1;
    return true;
}

/* Replaces a constant that has the same type and key. */
static enum jfrc_status add(struct jfrc_pools *pools, struct jfrc_constant constant)
{
    if (pools->count == JFRC_POOLS_MAX_CONSTANTS)
        return JFRC_ERROR_LIMIT;
    if ((!pools->slots || pools->count > pools->slot_mask / 2) && !grow(pools))
        return JFRC_ERROR_MEMORY;
    uint32_t *slot = find_slot(pools, constant.type->id, constant.key);
    if (!*slot)
        *slot = ++pools->count;
    pools->constants[*slot - 1] = constant;
    return JFRC_OK;
}

static enum jfrc_status read_pool(struct jfrc_chunk *chunk, struct jfrc_cursor *body,
                                  const struct jfrc_type *type, size_t count)
{
    enum jfrc_status status = JFRC_OK;
    for (; count > 0 && !status; count--) {
        struct jfrc_constant constant = {.key = jfrc_cursor_varint(body), .type = type};
        constant.at = body->at;
        jfrc_skip_value(body, type);
        if (body->failed)
            break;
        jfrc_chunk_note_read(chunk, (size_t)(body->at - constant.at) + 1);
        status = add(&chunk->pools, constant);
    }
    return status;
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
    if (status)
        jfrc_problem_set(&chunk->problem, status, chunk->info.offset, "the chunk's constants %s",
                         status == JFRC_ERROR_LIMIT ? "are past the limit of 2^26" : "do not fit in memory");
}

uint32_t jfrc_pools_find(struct jfrc_chunk *chunk, uint64_t type_id, uint64_t key)
{
    struct jfrc_pools *pools = &chunk->pools;
    if (!pools->is_indexed)
        jfrc_pools_index(chunk);
    uint32_t number = pools->slots ? *find_slot(pools, type_id, key) : 0;
    const struct jfrc_problem *loss = jfrc_problem_get(&pools->loss);
    if (!number && key != 0 && loss)
        jfrc_problem_set(&chunk->problem, loss->status, loss->offset, "%s", loss->text);
    return number;
}
