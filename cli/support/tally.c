#include "support/tally.h"

#include <stdlib.h>
#include <xxhash.h>

#define HASH_FUNCTION(key, bytes, hash) ((hash) = (unsigned)XXH3_64bits(key, bytes))
#define uthash_malloc(bytes) allocated(malloc(bytes))
#include <uthash.h>
/* The default lets chains grow to ten, and each step along one is a miss of the cache. */
#undef HASH_BKT_CAPACITY_THRESH
#define HASH_BKT_CAPACITY_THRESH 6U

struct tally_node {
    struct tally_entry entry; /* first, so that freeing the entry frees the node */
    UT_hash_handle hh;
    _Alignas(8) char key[];
};

struct tally_entry *tally_find(const struct tally *tally, const void *key, size_t key_bytes)
{
    struct tally_node *node;
    HASH_FIND(hh, tally->table, key, (unsigned)key_bytes, node);
    return node ? &node->entry : NULL;
}

struct tally_entry *tally_get(struct tally *tally, const void *key, size_t key_bytes)
{
    key = key_bytes ? key : "";
    struct tally_entry *known = tally_find(tally, key, key_bytes);
    if (known)
        return known;

    struct tally_node *node = allocated(calloc(1, sizeof *node + key_bytes + 1));
    memcpy(node->key, key, key_bytes);
    node->entry =
        (struct tally_entry){.index = (uint32_t)tally->count, .key_bytes = key_bytes, .key = node->key};
    HASH_ADD_KEYPTR(hh, tally->table, node->key, (unsigned)key_bytes, node);
    if ((tally->count & (tally->count - 1)) == 0) /* the array doubles at each power of two */
        tally->entries =
            allocated(reallocarray(tally->entries, 2 * tally->count + 1, sizeof(struct tally_entry *)));
    tally->entries[tally->count++] = &node->entry;
    return &node->entry;
}

static int compare_entries(const void *a, const void *b, void *compare)
{
    return (*(tally_compare_fn **)compare)(*(struct tally_entry *const *)a, *(struct tally_entry *const *)b);
}

void tally_sort(struct tally *tally, tally_compare_fn *compare)
{
    if (tally->count > 0)
        qsort_r(tally->entries, tally->count, sizeof(struct tally_entry *), compare_entries, &compare);
}

int tally_by_count(const struct tally_entry *a, const struct tally_entry *b)
{
    if (a->counts[0] != b->counts[0])
        return a->counts[0] > b->counts[0] ? -1 : 1;
    return strcmp(a->key, b->key);
}

void tally_free(struct tally *tally)
{
    HASH_CLEAR(hh, tally->table);
    for (size_t i = 0; i < tally->count; i++)
        free(tally->entries[i]);
    free(tally->entries);
    *tally = (struct tally){0};
}
