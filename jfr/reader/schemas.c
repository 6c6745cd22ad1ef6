#include "jfr/reader/schemas.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    CACHED_COUNT = 8,
    MAX_CACHED_BYTES = 1 << 20, /* ten times a JDK's descriptor */
};

struct jfrc_metadata_cache {
    atomic_size_t holders;
    pthread_mutex_t lock;                            /* guards the rest */
    struct jfrc_shared_schema *recent[CACHED_COUNT]; /* the last one used is first */
};

enum jfrc_status jfrc_metadata_cache_create(struct jfrc_metadata_cache **out)
{
    struct jfrc_metadata_cache *cache = malloc(sizeof *cache);
    if (!cache)
        return JFRC_ERROR_MEMORY;
    *cache = (struct jfrc_metadata_cache){.holders = 1, .lock = PTHREAD_MUTEX_INITIALIZER};
    *out = cache;
    return JFRC_OK;
}

/* Relaxed: the caller holds it already, so it cannot be freed meanwhile. */
static void hold(atomic_size_t *holders)
{
    atomic_fetch_add_explicit(holders, 1, memory_order_relaxed);
}

/* True for the last holder. Acquire and release: that one must see all that the others did. */
static bool let_go(atomic_size_t *holders)
{
    return atomic_fetch_sub_explicit(holders, 1, memory_order_acq_rel) == 1;
}

struct jfrc_metadata_cache *jfrc_metadata_cache_acquire(struct jfrc_metadata_cache *cache)
{
    hold(&cache->holders);
    return cache;
}

void jfrc_metadata_cache_destroy(struct jfrc_metadata_cache *cache)
{
    if (!cache || !let_go(&cache->holders))
        return;
    for (size_t i = 0; i < CACHED_COUNT; i++)
        jfrc_shared_schema_release(cache->recent[i]);
    pthread_mutex_destroy(&cache->lock);
    free(cache);
}

void jfrc_shared_schema_release(struct jfrc_shared_schema *shared)
{
    if (shared && let_go(&shared->holders)) {
        jfrc_schema_destroy(shared->schema);
        free(shared);
    }
}

/* Puts `shared` first, and returns the one at `index`, whose place the others move into. */
static struct jfrc_shared_schema *put_first(struct jfrc_metadata_cache *cache, size_t index,
                                            struct jfrc_shared_schema *shared)
{
    struct jfrc_shared_schema *replaced = cache->recent[index];
    for (; index > 0; index--)
        cache->recent[index] = cache->recent[index - 1];
    cache->recent[0] = shared;
    hold(&shared->holders);
    return replaced;
}

static struct jfrc_shared_schema *find(struct jfrc_metadata_cache *cache, const uint8_t *descriptor,
                                       size_t size)
{
    struct jfrc_shared_schema *found = NULL;
    pthread_mutex_lock(&cache->lock);
    for (size_t i = 0; i < CACHED_COUNT && cache->recent[i] && !found; i++) {
        if (cache->recent[i]->size == size && memcmp(cache->recent[i]->descriptor, descriptor, size) == 0)
            found = put_first(cache, i, cache->recent[i]);
    }
    pthread_mutex_unlock(&cache->lock);
    return found;
}

enum jfrc_status jfrc_shared_schema_acquire(struct jfrc_metadata_cache *cache, const uint8_t *descriptor,
                                            size_t size, struct jfrc_shared_schema **out)
{
    struct jfrc_shared_schema *shared = find(cache, descriptor, size);
    if (shared) {
        *out = shared;
        return JFRC_OK;
    }
    bool is_cached = size <= MAX_CACHED_BYTES;
    shared = malloc(sizeof *shared + (is_cached ? size : 0));
    enum jfrc_status status =
        shared ? jfrc_schema_parse(descriptor, size, &shared->schema) : JFRC_ERROR_MEMORY;
    if (status) {
        free(shared);
        return status;
    }
    atomic_init(&shared->holders, 1);
    shared->size = size;
    if (is_cached) {
        memcpy(shared->descriptor, descriptor, size);
        pthread_mutex_lock(&cache->lock);
        struct jfrc_shared_schema *oldest = put_first(cache, CACHED_COUNT - 1, shared);
        pthread_mutex_unlock(&cache->lock);
        jfrc_shared_schema_release(oldest);
    }
    *out = shared;
    return JFRC_OK;
}
