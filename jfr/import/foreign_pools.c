#include "jfr/import/foreign_pools.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum {
    FIRST_CAPACITY = 1024,
    MAX_IDLE_CHUNKS = 600,
    /* Beyond this many constants, only those that the last chunk used are inherited. */
    MANY = 16384,
};

/* The constant's slot, or the free one that it would get. */
static struct jfrc_foreign_constant *slot_of(const struct jfrc_foreign_pools *pools, uint64_t type_id,
                                             uint64_t key)
{
    for (size_t i = XXH3_64bits_withSeed(&key, sizeof key, type_id);; i++) {
        struct jfrc_foreign_constant *slot = &pools->slots[i & (pools->capacity - 1)];
        if (slot->size == 0 || (slot->key == key && slot->type_id == type_id))
            return slot;
    }
}

static bool grow(struct jfrc_foreign_pools *pools)
{
    struct jfrc_foreign_pools larger = {.capacity = pools->capacity ? 2 * pools->capacity : FIRST_CAPACITY};
    larger.slots = calloc(larger.capacity, sizeof *larger.slots);
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < pools->capacity; i++) {
        if (pools->slots[i].size > 0)
            *slot_of(&larger, pools->slots[i].type_id, pools->slots[i].key) = pools->slots[i];
    }
    free(pools->slots);
    pools->slots = larger.slots;
    pools->capacity = larger.capacity;
    return true;
}

struct jfrc_foreign_constant *jfrc_foreign_pools_add(struct jfrc_foreign_pools *pools, uint64_t type_id,
                                                     uint64_t key, struct jfrc_cursor value)
{
    size_t size = jfrc_cursor_left(&value), start = pools->values.size;
    if (size == 0 || (pools->count >= pools->capacity / 4 * 3 && !grow(pools)))
        return NULL;
    struct jfrc_foreign_constant *slot = slot_of(pools, type_id, key);
    if (slot->size == size && memcmp(pools->values.data + slot->start, value.at, size) == 0)
        return slot;
    jfrc_bytes_put(&pools->values, value.at, size);
    if (pools->values.failed)
        return NULL;
    if (slot->ref)
        jfrc_bytes_put(&pools->replaced, &slot->ref, sizeof slot->ref);
    pools->count += slot->size == 0;
    *slot = (struct jfrc_foreign_constant){.type_id = type_id, .key = key, .start = start, .size = size};
    return slot;
}

struct jfrc_foreign_constant *jfrc_foreign_pools_find(const struct jfrc_foreign_pools *pools,
                                                      uint64_t type_id, uint64_t key)
{
    struct jfrc_foreign_constant *slot = pools->capacity ? slot_of(pools, type_id, key) : NULL;
    return slot && slot->size > 0 ? slot : NULL;
}

void jfrc_foreign_pools_inherit(struct jfrc_foreign_pools *pools, struct jfrc_foreign_pools *older)
{
    static const uint8_t no_value = 0;
    unsigned max_idle_chunks = older->count > MANY ? 1 : MAX_IDLE_CHUNKS;
    for (size_t i = 0; i < older->capacity; i++) {
        struct jfrc_foreign_constant *old = &older->slots[i];
        if (!old->ref || !jfrc_pool_describes_code(jfrc_ref_pool(old->ref)) ||
            old->idle_chunks >= max_idle_chunks || jfrc_foreign_pools_find(pools, old->type_id, old->key))
            continue;
        struct jfrc_foreign_constant *heir =
            jfrc_foreign_pools_add(pools, old->type_id, old->key, jfrc_cursor_over(&no_value, 1));
        if (!heir)
            return;
        heir->state = JFRC_TRANSLATED;
        heir->idle_chunks = old->idle_chunks + 1;
        heir->ref = old->ref;
        old->ref = 0;
    }
}

size_t jfrc_foreign_pools_bytes(const struct jfrc_foreign_pools *pools)
{
    return pools->capacity * sizeof *pools->slots + pools->values.size;
}

void jfrc_foreign_pools_free(struct jfrc_foreign_pools *pools, struct jfrc_constants *constants)
{
    for (size_t i = 0; i < pools->capacity; i++) {
        if (pools->slots[i].ref)
            jfrc_constants_release(constants, pools->slots[i].ref);
    }
    for (size_t i = 0; i < pools->replaced.size / sizeof(jfrc_ref); i++)
        jfrc_constants_release(constants, ((const jfrc_ref *)pools->replaced.data)[i]);
    free(pools->slots);
    jfrc_bytes_free(&pools->values);
    jfrc_bytes_free(&pools->replaced);
    *pools = (struct jfrc_foreign_pools){0};
}
