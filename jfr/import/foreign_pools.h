/* The constants of one chunk of another recorder, as it encoded them, and what each has become in our store.
 */
#ifndef JFRC_IMPORT_FOREIGN_POOLS_H
#define JFRC_IMPORT_FOREIGN_POOLS_H

#include "jfr/constants/store.h"

struct jfrc_foreign_constant {
    uint64_t type_id, key;
    size_t start, size; /* of its value, in `values`. A size of 0 marks a free slot */
    jfrc_ref ref;       /* held */
    enum {
        JFRC_UNTRANSLATED,
        JFRC_TRANSLATING,
        JFRC_TRANSLATED
    } state;
    unsigned idle_chunks; /* since the one that had it, or had a use for it */
};

/* Starts zeroed. */
struct jfrc_foreign_pools {
    struct jfrc_foreign_constant *slots;
    size_t count, capacity;
    struct jfrc_bytes values;
    struct jfrc_bytes replaced; /* refs that are still held, of keys that have got another value */
};

/* Copies the value. Moves the others. NULL when out of memory. */
struct jfrc_foreign_constant *jfrc_foreign_pools_add(struct jfrc_foreign_pools *pools, uint64_t type_id,
                                                     uint64_t key, struct jfrc_cursor value);

/* NULL if there is none. */
struct jfrc_foreign_constant *jfrc_foreign_pools_find(const struct jfrc_foreign_pools *pools,
                                                      uint64_t type_id, uint64_t key);

static inline struct jfrc_cursor jfrc_foreign_value(const struct jfrc_foreign_pools *pools,
                                                    const struct jfrc_foreign_constant *constant)
{
    const uint8_t *start = pools->values.data + constant->start;
    return (struct jfrc_cursor){.at = start, .end = start + constant->size};
}

/*
 * Moves those translated constants of `older` to `pools` that it lacks, and that describe code. Their keys
 * last as long as the VM, and HotSpot 11 often fails to repeat them in a later chunk.
 */
void jfrc_foreign_pools_inherit(struct jfrc_foreign_pools *pools, struct jfrc_foreign_pools *older);

/* True for classes and methods, and for what they belong to. */
static inline bool jfrc_pool_describes_code(enum jfrc_pool_id pool)
{
    return pool >= JFRC_CLASSES && pool <= JFRC_METHODS;
}

size_t jfrc_foreign_pools_bytes(const struct jfrc_foreign_pools *pools);

/* Lets go of all, and leaves `pools` zeroed. */
void jfrc_foreign_pools_free(struct jfrc_foreign_pools *pools, struct jfrc_constants *constants);

#endif
