/*
 * A cache from a run of words (raw frames, a method's id) to a constant, which it holds.
 *
 * Lookups take no lock and write nothing. Entries are only ever added; a full cache is emptied as a
 * whole. Its memory is never given up while it exists, so a lookup that races with emptying reads
 * nonsense at worst, and sees from the generation that it did.
 */
#ifndef JFRC_CONSTANTS_CACHE_H
#define JFRC_CONSTANTS_CACHE_H

#include "jfr/constants/store.h"

struct jfrc_cache;

struct jfrc_cached {
    jfrc_ref ref;   /* may be 0 */
    uint32_t extra; /* the user's own */
};

/* What is looked for. A failed lookup leaves in it what jfrc_cache_insert() needs. */
struct jfrc_cache_query {
    const uint64_t *words;
    size_t count;
    uint64_t hash;
    uint64_t generation;
};

/* Both limits are powers of two, and `max_words` is at most 2^21. Memory is taken as it fills. NULL on
 * failure. */
struct jfrc_cache *jfrc_cache_create(struct jfrc_constants *constants, size_t max_entries, size_t max_words);
void jfrc_cache_destroy(struct jfrc_cache *cache);

/* In a forked child, which never uses it again: gives most of its memory back, without the heap. */
void jfrc_cache_abandon(struct jfrc_cache *cache);

/* Signal-safe. */
struct jfrc_cache_query jfrc_cache_query_of(const uint64_t *words, size_t count);

/* Signal-safe. Equal hashes are not enough: every word is compared. */
bool jfrc_cache_find(const struct jfrc_cache *cache, struct jfrc_cache_query *query,
                     struct jfrc_cached *found);

/* After a failed lookup. Does nothing if the cache was emptied since, for `value` may be stale then. */
void jfrc_cache_insert(struct jfrc_cache *cache, const struct jfrc_cache_query *query,
                       struct jfrc_cached value);

void jfrc_cache_clear(struct jfrc_cache *cache);

/* A word that changes before any entry is dropped, for those who keep copies of entries. */
const _Atomic uint64_t *jfrc_cache_generation(const struct jfrc_cache *cache);

#endif
