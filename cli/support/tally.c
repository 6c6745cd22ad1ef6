#include "support/tally.h"

#include <stdlib.h>
#include <xxhash.h>

enum {
    FIRST_SLAB_BYTES = 256,
    MAX_SLAB_BYTES = 64 << 10,
};

/* Open addressing, at most half full. With the hash at hand, a search touches no entry but the right one. */
struct tally_slot {
    uint32_t hash;
    struct tally_entry *entry;
};

/* Entries, each followed by its key. */
struct tally_slab {
    struct tally_slab *previous;
    size_t size, capacity;
    char data[];
};

static size_t round_to_words(size_t bytes)
{
    return (bytes + sizeof(uint64_t) - 1) / sizeof(uint64_t) * sizeof(uint64_t);
}

static void *take_zeroed(struct tally *tally, size_t bytes)
{
    struct tally_slab *slab = tally->slab;
    if (!slab || bytes > slab->capacity - slab->size) {
        size_t capacity = !slab                                 ? FIRST_SLAB_BYTES
                          : slab->capacity < MAX_SLAB_BYTES / 2 ? 2 * slab->capacity
                                                                : MAX_SLAB_BYTES;
        capacity = capacity < bytes ? bytes : capacity;
        slab = allocated(calloc(1, sizeof *slab + capacity));
        *slab = (struct tally_slab){tally->slab, 0, capacity};
        tally->slab = slab;
    }
    slab->size += bytes;
    return slab->data + slab->size - bytes;
}

/* The slot that has the key, or the empty one where it would go. */
static struct tally_slot *slot_of(const struct tally *tally, uint32_t hash, const void *key, size_t key_bytes)
{
    for (size_t index = hash;; index++) {
        struct tally_slot *slot = &tally->slots[index & (tally->slot_count - 1)];
        if (!slot->entry || (slot->hash == hash && slot->entry->key_bytes == key_bytes &&
                             memcmp(slot->entry->key, key, key_bytes) == 0))
            return slot;
    }
}

static struct tally_slot *free_slot_for(const struct tally *tally, size_t index)
{
    while (tally->slots[index & (tally->slot_count - 1)].entry)
        index++;
    return &tally->slots[index & (tally->slot_count - 1)];
}

static void grow(struct tally *tally)
{
    struct tally old = *tally;
    tally->slot_count = old.slot_count ? 2 * old.slot_count : 8;
    tally->slots = allocated(calloc(tally->slot_count, sizeof *tally->slots));
    tally->entries =
        allocated(reallocarray(old.entries, tally->slot_count / 2, sizeof(struct tally_entry *)));
    for (size_t i = 0; i < old.slot_count; i++) {
        const struct tally_slot *slot = &old.slots[i];
        if (slot->entry)
            *free_slot_for(tally, slot->hash) = *slot;
    }
    free(old.slots);
}

struct tally_entry *tally_find(const struct tally *tally, const void *key, size_t key_bytes)
{
    key = key_bytes ? key : "";
    return tally->slots ? slot_of(tally, (uint32_t)XXH3_64bits(key, key_bytes), key, key_bytes)->entry : NULL;
}

struct tally_entry *tally_get(struct tally *tally, const void *key, size_t key_bytes)
{
    key = key_bytes ? key : "";
    if (tally->count == tally->slot_count / 2)
        grow(tally);
    uint32_t hash = (uint32_t)XXH3_64bits(key, key_bytes);
    struct tally_slot *slot = slot_of(tally, hash, key, key_bytes);
    if (slot->entry)
        return slot->entry;

    struct tally_entry *entry = take_zeroed(tally, sizeof *entry + round_to_words(key_bytes + 1));
    entry->index = (uint32_t)tally->count;
    entry->key_bytes = key_bytes;
    entry->key = memcpy(entry + 1, key, key_bytes);
    *slot = (struct tally_slot){hash, entry};
    return tally->entries[tally->count++] = entry;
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
    for (struct tally_slab *slab = tally->slab, *previous; slab; slab = previous) {
        previous = slab->previous;
        free(slab);
    }
    free(tally->slots);
    free(tally->entries);
    *tally = (struct tally){0};
}
