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

size_t jfrc_foreign_pools_bytes(const struct jfrc_foreign_pools *pools);

/* Lets go of all, and leaves `pools` zeroed. */
void jfrc_foreign_pools_free(struct jfrc_foreign_pools *pools, struct jfrc_constants *constants);

#endif
