#include "jfr/constants/cache.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <xxhash.h>

#include "os/lock.h"
#include "os/memory.h"

/*
 * An entry in the arena is a shape, a ref, and then the words of a short query. A longer one is cut into runs
 * of words, which entries share, and the entry has their offsets. Stacks have most of their runs in common.
 */
enum {
    SHAPE, /* from the top: `extra`, a quarter of the hash, and the count of words */
    REF,
    BODY,

    MAX_COUNT = UINT16_MAX,
    RUN_WORDS = 4,
    OFFSET_BITS = 21,
    OFFSETS_PER_WORD = 64 / OFFSET_BITS,
    KNOWN_RUN_COUNT = 1 << 16,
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
    size_t arena_mask; /* a run may start at any offset within it */
    struct jfrc_constants *constants;

    char keep_readers_apart[JFRC_LINE_BYTES];
    pthread_mutex_t lock;
    size_t used_words;
    size_t entry_count;
    uint32_t *known_runs; /* offsets, by hash. One that is forgotten only gets stored again */
};

static uint64_t word_at(const struct jfrc_cache *cache, size_t offset)
{
    return atomic_load_explicit(&cache->arena[offset], memory_order_acquire);
}

static void set_word(struct jfrc_cache *cache, size_t offset, uint64_t word)
{
    atomic_store_explicit(&cache->arena[offset], word, memory_order_release);
}

static uint32_t slot_at(const struct jfrc_cache *cache, size_t index)
{
    return atomic_load_explicit(&cache->slots[index & cache->slot_mask], memory_order_acquire);
}

static void set_slot(struct jfrc_cache *cache, size_t index, size_t entry)
{
    atomic_store_explicit(&cache->slots[index & cache->slot_mask], (uint32_t)entry, memory_order_release);
}

static size_t arena_bytes(const struct jfrc_cache *cache)
{
    return (cache->arena_mask + 1 + RUN_WORDS) * sizeof *cache->arena;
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
    cache->arena_mask = max_words - 1;
    cache->arena = jfrc_map_zeros(arena_bytes(cache));
    cache->known_runs = calloc(KNOWN_RUN_COUNT, sizeof *cache->known_runs);
    if (!cache->slots || !cache->arena || !cache->known_runs || cache->arena_mask >> OFFSET_BITS) {
        jfrc_cache_destroy(cache);
        return NULL;
    }
    return cache;
}

void jfrc_cache_abandon(struct jfrc_cache *cache)
{
    if (cache->arena)
        munmap((void *)(uintptr_t)cache->arena, arena_bytes(cache));
}

void jfrc_cache_destroy(struct jfrc_cache *cache)
{
    if (!cache)
        return;
    jfrc_cache_clear(cache);
    pthread_mutex_destroy(&cache->lock);
    free(cache->slots);
    jfrc_cache_abandon(cache);
    free(cache->known_runs);
    free(cache);
}

struct jfrc_cache_query jfrc_cache_query_of(const uint64_t *words, size_t count)
{
    return (struct jfrc_cache_query){words, count, XXH3_64bits(words, count * sizeof *words), 0};
}

static uint32_t shape_of(const struct jfrc_cache_query *query)
{
    return (uint32_t)(query->hash >> 48 << 16 | query->count);
}

static size_t run_count_of(size_t count)
{
    return count <= RUN_WORDS ? 0 : (count + RUN_WORDS - 1) / RUN_WORDS;
}

static size_t entry_words_of(size_t count)
{
    return BODY +
           (count <= RUN_WORDS ? count : (run_count_of(count) + OFFSETS_PER_WORD - 1) / OFFSETS_PER_WORD);
}

/* Runs are counted from the end, where stacks agree. The one at the start may overlap its neighbour. */
static const uint64_t *run_before(const struct jfrc_cache_query *query, const uint64_t *end)
{
    return end - query->words > RUN_WORDS ? end - RUN_WORDS : query->words;
}

static inline uint64_t difference_of(const _Atomic uint64_t *stored, const uint64_t *words, size_t count)
{
    uint64_t difference = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        difference |= atomic_load_explicit(&stored[i], memory_order_acquire) ^ words[i];
    return difference;
}

static bool matches(const struct jfrc_cache *cache, size_t entry, const struct jfrc_cache_query *query)
{
    const _Atomic uint64_t *arena = cache->arena, *body = arena + entry + BODY;
    size_t count = query->count, arena_mask = cache->arena_mask;
    if ((uint32_t)word_at(cache, entry + SHAPE) != shape_of(query) || count > MAX_COUNT ||
        entry + entry_words_of(count) > arena_mask)
        return false;
    if (count <= RUN_WORDS)
        return difference_of(body, query->words, count) == 0;
    const struct jfrc_cache_query own = *query; /* which no acquire makes the compiler read again */
    uint64_t difference = 0;
    for (const uint64_t *run = own.words + count; run > own.words; body++) {
        uint64_t offsets = atomic_load_explicit(body, memory_order_acquire);
        for (int i = 0; i < OFFSETS_PER_WORD && run > own.words; i++, offsets >>= OFFSET_BITS) {
            run = run_before(&own, run);
            difference |= difference_of(arena + (offsets & arena_mask), run, RUN_WORDS);
        }
    }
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
    for (size_t index = 0; cache->entry_count > 0; index++) {
        size_t entry = slot_at(cache, index);
        if (entry) {
            set_slot(cache, index, 0);
            jfrc_constants_release(cache->constants, word_at(cache, entry + REF));
            cache->entry_count--;
        }
    }
    cache->used_words = 1;
    atomic_fetch_add(&cache->generation, 1);
}

void jfrc_cache_clear(struct jfrc_cache *cache)
{
    jfrc_lock(&cache->lock);
    clear_locked(cache);
    jfrc_unlock(&cache->lock);
}

static size_t append(struct jfrc_cache *cache, const uint64_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        set_word(cache, cache->used_words++, words[i]);
    return cache->used_words - count;
}

/* Any equal words before `entry` will do, or after it, since none of them changes until a clear. */
static uint64_t keep_run(struct jfrc_cache *cache, const uint64_t *run, size_t entry, size_t entry_end)
{
    uint32_t *known = &cache->known_runs[XXH3_64bits(run, RUN_WORDS * sizeof *run) % KNOWN_RUN_COUNT];
    size_t start = *known, end = start + RUN_WORDS;
    bool is_settled = start > 0 && (end <= entry || (start >= entry_end && end <= cache->used_words));
    if (!is_settled || difference_of(cache->arena + start, run, RUN_WORDS) != 0)
        *known = (uint32_t)append(cache, run, RUN_WORDS);
    return *known;
}

static void append_runs(struct jfrc_cache *cache, size_t entry, const struct jfrc_cache_query *query)
{
    size_t entry_end = cache->used_words = entry + entry_words_of(query->count);
    const uint64_t *run = query->words + query->count;
    for (size_t at = entry + BODY; at < entry_end; at++) {
        uint64_t offsets = 0;
        for (int i = 0; i < OFFSETS_PER_WORD && run > query->words; i++) {
            run = run_before(query, run);
            offsets |= keep_run(cache, run, entry, entry_end) << i * OFFSET_BITS;
        }
        set_word(cache, at, offsets);
    }
}

static void insert_locked(struct jfrc_cache *cache, const struct jfrc_cache_query *query,
                          struct jfrc_cached value)
{
    size_t index, most_words = entry_words_of(query->count) + run_count_of(query->count) * RUN_WORDS;
    if (query->generation != atomic_load(&cache->generation) || query->count > MAX_COUNT ||
        most_words >= cache->arena_mask)
        return;
    if (cache->used_words + most_words > cache->arena_mask || 2 * cache->entry_count > cache->slot_mask)
        clear_locked(cache);
    if (probe(cache, query, &index) || (value.ref && !jfrc_constants_hold(cache->constants, value.ref)))
        return;

    const uint64_t head[BODY] = {[SHAPE] = (uint64_t)value.extra << 32 | shape_of(query), [REF] = value.ref};
    size_t entry = append(cache, head, BODY);
    if (query->count <= RUN_WORDS)
        append(cache, query->words, query->count);
    else
        append_runs(cache, entry, query);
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
