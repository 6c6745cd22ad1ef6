/*
 * The store: every constant that an event may refer to, with its value journalled in the region.
 *
 * A key never changes meaning: only the same thing can get it again. A constant lives while it is held: by
 * another constant, a cache, a running thread. Then it is retired, and freed once no event that is open or
 * unwritten can use it (buffers/epoch.h). So a key that was looked up inside an open event stays
 * good for that event, held or not.
 *
 * One mutex guards it all. Lookups that must be fast go through a cache (cache.h).
 */
#ifndef JFRC_CONSTANTS_STORE_H
#define JFRC_CONSTANTS_STORE_H

#include "buffers/pool.h"
#include "jfr/constants/record.h"

struct jfrc_constants;

/* Borrows both. Past `limit_bytes` of records, new constants are refused with one warning. */
struct jfrc_constants *jfrc_constants_create(struct jfrc_region *region, struct jfrc_pool *epochs,
                                             size_t limit_bytes);
void jfrc_constants_destroy(struct jfrc_constants *constants);

/* In a forked child: later stores use none of its keys, since after daemon() their chunks share a file. */
void jfrc_constants_abandon(const struct jfrc_constants *constants);

/* The constant with exactly this value, made if need be, and not held. 0 on failure. */
jfrc_ref jfrc_constants_intern(struct jfrc_constants *constants, enum jfrc_pool_id pool,
                               const struct jfrc_bytes *value);

/* Which thread, class or method it is to the VM. */
struct jfrc_identity {
    uint64_t vm_id;  /* 0 if that is not known */
    bool is_current; /* the value takes the place of an earlier one, in the chunks that do not have it yet */
};

/* Likewise, but the key follows from the identity if there is one. */
jfrc_ref jfrc_constants_identify(struct jfrc_constants *constants, enum jfrc_pool_id pool,
                                 struct jfrc_identity identity, const struct jfrc_bytes *value);

/* Makes a constant under the caller's own key, held once. False if refused, or if the key is taken. */
bool jfrc_constants_define(struct jfrc_constants *constants, jfrc_ref ref, const struct jfrc_bytes *value);

/* Appends a copy of the value. False if there is no such constant, or no memory. */
bool jfrc_constants_read(struct jfrc_constants *constants, jfrc_ref ref, struct jfrc_bytes *out);

/* False if there is no such constant. */
bool jfrc_constants_hold(struct jfrc_constants *constants, jfrc_ref ref);
void jfrc_constants_release(struct jfrc_constants *constants, jfrc_ref ref);

/* Frees what was retired before `oldest_epoch`. Returns how many retired constants remain. */
size_t jfrc_constants_reclaim(struct jfrc_constants *constants, uint64_t oldest_epoch);

/* The epoch before which retired constants must go for the rest to take at most `bytes`. 0 if they do. */
uint64_t jfrc_constants_epoch_to_fit(struct jfrc_constants *constants, size_t bytes);

/* The size of all records. */
size_t jfrc_constants_bytes(struct jfrc_constants *constants);

/* Has a constant ever been refused? */
bool jfrc_constants_overflowed(struct jfrc_constants *constants);

/* Called under the store's lock; `value` is borrowed for the call. */
typedef void jfrc_constant_sink(void *context, jfrc_ref ref, struct jfrc_cursor value);

/*
 * Passes `ref` and all that it refers to to `sink`, except what was already exported under this
 * `stamp`, which counts up from 1. False if there is no such constant.
 */
bool jfrc_constants_export(struct jfrc_constants *constants, jfrc_ref ref, uint64_t stamp,
                           jfrc_constant_sink *sink, void *context);

#endif
