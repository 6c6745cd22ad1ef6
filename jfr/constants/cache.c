#include "jfr/constants/cache.h"

#include <pthread.h>
#include <stdlib.h>
#include <xxhash.h>

#include "os/lock.h"

/* An entry in the arena. SHAPE is the count of words in its low half and `extra` in its high half. */
enum {
    HASH,
    SHAPE,
    REF,
    WORDS,
};

/*
 * Writers hold the lock and store with release; readers load with acquire. So a reader that finds a
 * slot sees its entry, and one that sees anything written after a clear began sees the new generation.
 */
struct jfrc_cache {
    _Atomic uint64_t generation; /* odd while the cache is being cleared */
    _Atomic uint32_t *slots;     /* offsets into the arena, 0 for none; at most half are in use */
    size_t slot_mask;
    _Atomic uint64_t *arena;
    size_t arena_words;
    struct jfrc_constants *constants;

    char keep_readers_apart[JFRC_LINE_BYTES];
    pthread_mutex_t lock;
    size_t used_words;
    size_t entry_count;
};

static uint64_t word_at(const struct jfrc_cache *cache, size_t offset)
{
    return atomic_load_explicit(&cache->arena[offset], memory_order_acquire);
}

static void put_word(struct jfrc_cache *cache, uint64_t word)
{
    atomic_store_explicit(&cache->arena[cache->used_words++], word, memory_order_release);
}

static uint32_t slot_at(const struct jfrc_cache *cache, size_t index)
{
    return atomic_load_explicit(&cache->slots[index & cache->slot_mask], memory_order_acquire);
}

static void set_slot(struct jfrc_cache *cache, size_t index, size_t entry)
{
    atomic_store_explicit(&cache->slots[index & cache->slot_mask], (uint32_t)entry, memory_order_release);
}

struct jfrc_cache *jfrc_cache_create(struct jfrc_constants *constants, size_t max_entries, size_t max_words)
{
    struct jfrc_cache *cache = calloc(1, sizeof *cache);
    if (!cache)
        return NULL;
    pthread_mutex_init(&cache->lock, NULL);
    cache->constants = constants;
    cache->used_words = 1;
    cache->slot_mask = 2 * max_entries - 1;
    cache->slots = calloc(2 * max_entries, sizeof *cache->slots);
    cache->arena_words = max_words;
    cache->arena = calloc(max_words, sizeof *cache->arena);
    if (!cache->slots || !cache->arena) {
        jfrc_cache_destroy(cache);
        return NULL;
    }
    return cache;
}

void jfrc_cache_destroy(struct jfrc_cache *cache)
{
    if (!cache)
        return;
    jfrc_cache_clear(cache);
    pthread_mutex_destroy(&cache->lock);
    free(cache->slots);
    free(cache->arena);
    free(cache);
}

struct jfrc_cache_query jfrc_cache_query_of(const uint64_t *words, size_t count)
{
    return (struct jfrc_cache_query){words, count, XXH3_64bits(words, count * sizeof *words), 0};
}

static bool matches(const struct jfrc_cache *cache, size_t entry, const struct jfrc_cache_query *query)
{
    if (entry + WORDS + query->count > cache->arena_words || word_at(cache, entry + HASH) != query->hash ||
        (uint32_t)word_at(cache, entry + SHAPE) != query->count)
        return false;
    const _Atomic uint64_t *stored = &cache->arena[entry + WORDS];
    const uint64_t *words = query->words;
    uint64_t difference = 0;
    for (size_t i = 0, count = query->count; i < count; i++)
        difference |= atomic_load_explicit(&stored[i], memory_order_acquire) ^ words[i];
    return difference == 0;
}

/* The entry that matches, or 0 with `*index` at the free slot where it belongs. */
static size_t probe(const struct jfrc_cache *cache, const struct jfrc_cache_query *query, size_t *index)
{
    for (*index = query->hash;; ++*index) {
        size_t entry = slot_at(cache, *index);
        if (!entry || matches(cache, entry, query))
            return entry;
    }
}

bool jfrc_cache_find(const struct jfrc_cache *cache, struct jfrc_cache_query *query,
                     struct jfrc_cached *found)
{
    query->generation = atomic_load_explicit(&cache->generation, memory_order_acquire);
    size_t index;
    size_t entry = probe(cache, query, &index);
    if (!entry)
        return false;
    struct jfrc_cached value = {word_at(cache, entry + REF), (uint32_t)(word_at(cache, entry + SHAPE) >> 32)};
    if (query->generation % 2 ||
        query->generation != atomic_load_explicit(&cache->generation, memory_order_acquire))
        return false;
    *found = value;
    return true;
}

static void clear_locked(struct jfrc_cache *cache)
{
    atomic_fetch_add(&cache->generation, 1);
    for (size_t entry = 1; entry < cache->used_words;
         entry += WORDS + (uint32_t)word_at(cache, entry + SHAPE)) {
        /* Going by the entries, not the slots, makes clearing a nearly empty cache cheap. */
        size_t index = word_at(cache, entry + HASH);
        while (slot_at(cache, index) != entry)
            index++;
        set_slot(cache, index, 0);
        jfrc_constants_release(cache->constants, word_at(cache, entry + REF));
    }
    cache->used_words = 1;
    cache->entry_count = 0;
    atomic_fetch_add(&cache->generation, 1);
}

void jfrc_cache_clear(struct jfrc_cache *cache)
{
    jfrc_lock(&cache->lock);
    clear_locked(cache);
    jfrc_unlock(&cache->lock);
}

static void insert_locked(struct jfrc_cache *cache, const struct jfrc_cache_query *query,
                          struct jfrc_cached value)
{
    size_t index;
    if (query->generation != atomic_load(&cache->generation) || WORDS + query->count >= cache->arena_words)
        return;
    if (cache->used_words + WORDS + query->count > cache->arena_words ||
        2 * cache->entry_count > cache->slot_mask)
        clear_locked(cache);
    if (probe(cache, query, &index) || (value.ref && !jfrc_constants_hold(cache->constants, value.ref)))
        return;

    size_t entry = cache->used_words;
    put_word(cache, query->hash);
    put_word(cache, (uint64_t)value.extra << 32 | query->count);
    put_word(cache, value.ref);
    for (size_t i = 0; i < query->count; i++)
        put_word(cache, query->words[i]);
    set_slot(cache, index, entry);
    cache->entry_count++;
}

void jfrc_cache_insert(struct jfrc_cache *cache, const struct jfrc_cache_query *query,
                       struct jfrc_cached value)
{
    jfrc_lock(&cache->lock);
    insert_locked(cache, query, value);
    jfrc_unlock(&cache->lock);
}

const _Atomic uint64_t *jfrc_cache_generation(const struct jfrc_cache *cache)
{
    return &cache->generation;
}
