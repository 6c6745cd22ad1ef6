/* A set of byte strings, numbered in the order they came, each with a few counters. */
#ifndef JFRC_CLI_TALLY_H
#define JFRC_CLI_TALLY_H

#include "support/buffer.h"

struct tally_entry {
    union { /* start at 0; their meaning, and which of the two each is, is the user's */
        uint64_t counts[3];
        double sums[3];
    };
    uint32_t index;
    size_t key_bytes;
    const char *key; /* 8-aligned, and followed by a NUL */
};

/* Starts zeroed. */
struct tally {
    struct tally_slot *slots;
    size_t slot_count;
    struct tally_slab *slab;
    struct tally_entry **entries; /* by index, until they are sorted */
    size_t count;
};

/* NULL if the key is not there. */
struct tally_entry *tally_find(const struct tally *tally, const void *key, size_t key_bytes);

/* Adds the key if it is new. Entries do not move. */
struct tally_entry *tally_get(struct tally *tally, const void *key, size_t key_bytes);

static inline struct tally_entry *tally_get_text(struct tally *tally, const char *key)
{
    return tally_get(tally, key, strlen(key));
}

typedef int tally_compare_fn(const struct tally_entry *a, const struct tally_entry *b);

/* Orders `entries`; each keeps its index. */
void tally_sort(struct tally *tally, tally_compare_fn *compare);

/* By falling first counter, then by key. */
tally_compare_fn tally_by_count;

void tally_free(struct tally *tally);

#endif
