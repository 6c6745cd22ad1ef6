/*
 * The store's index: a node for each constant, found by its ref or by its value.
 *
 * There may be millions, so nodes lie in slabs and name each other by number. A node never moves. The caller
 * holds the store's lock.
 */
#ifndef JFRC_CONSTANTS_TABLE_H
#define JFRC_CONSTANTS_TABLE_H

#include "jfr/constants/record.h"

typedef uint32_t jfrc_node_id; /* 0 for none */

enum jfrc_chain {
    JFRC_BY_REF,
    JFRC_BY_VALUE, /* interned constants only */
    JFRC_CHAIN_COUNT,
};

struct jfrc_node {
    struct jfrc_constant_record *record;
    jfrc_node_id next_in_bucket[JFRC_CHAIN_COUNT];

    /* The store's own. */
    uint32_t holds;                       /* at 0 it is on the retired list */
    uint32_t retired_epoch, export_stamp; /* their low halves */
    jfrc_node_id older, newer;
    jfrc_node_id next_to_export;
};

enum {
    JFRC_SLAB_NODES = 1024,
};

struct jfrc_table {
    struct jfrc_node **slabs;
    jfrc_node_id last_id, max_id;
    jfrc_node_id first_free;
    struct jfrc_buckets {
        jfrc_node_id *first;
        uint32_t mask, node_count;
    } buckets[JFRC_CHAIN_COUNT];
};

/* False when out of memory. Free the table whatever the result; that leaves the records alone. */
bool jfrc_table_init(struct jfrc_table *table, size_t max_nodes);
void jfrc_table_free(struct jfrc_table *table);

/* Any id up to `last_id` has a node. One that is not in use, such as that of 0, has no record. */
static inline struct jfrc_node *jfrc_table_node(const struct jfrc_table *table, jfrc_node_id id)
{
    return &table->slabs[id / JFRC_SLAB_NODES][id % JFRC_SLAB_NODES];
}

/* A zeroed node for the record, or 0 if there is no room. The record's value may change unless `by_value`. */
jfrc_node_id jfrc_table_add(struct jfrc_table *table, struct jfrc_constant_record *record, bool by_value);
void jfrc_table_remove(struct jfrc_table *table, jfrc_node_id id);

jfrc_node_id jfrc_table_find(const struct jfrc_table *table, jfrc_ref ref);

/* The hash finds the bucket; all bytes are compared. */
jfrc_node_id jfrc_table_find_value(const struct jfrc_table *table, enum jfrc_pool_id pool,
                                   struct jfrc_cursor value);

#endif
