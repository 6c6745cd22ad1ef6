#include "jfr/constants/table.h"

#include <stdlib.h>
#include <xxhash.h>

enum {
    FIRST_BUCKET_COUNT = 1024,
};

static uint32_t hash_of_ref(jfrc_ref ref)
{
    return (uint32_t)((ref ^ ref >> 32) * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

static uint32_t hash_of_value(struct jfrc_cursor value)
{
    return (uint32_t)XXH3_64bits(value.at, jfrc_cursor_left(&value));
}

static jfrc_node_id *bucket_of(const struct jfrc_table *table, enum jfrc_chain chain, jfrc_node_id id)
{
    const struct jfrc_constant_record *record = jfrc_table_node(table, id)->record;
    uint32_t hash = chain == JFRC_BY_REF ? hash_of_ref(record->ref) : hash_of_value(jfrc_value_of(record));
    return &table->buckets[chain].first[hash & table->buckets[chain].mask];
}

static jfrc_node_id *link_after(const struct jfrc_table *table, enum jfrc_chain chain, jfrc_node_id id)
{
    return &jfrc_table_node(table, id)->next_in_bucket[chain];
}

static void put_in_bucket(struct jfrc_table *table, enum jfrc_chain chain, jfrc_node_id id)
{
    jfrc_node_id *bucket = bucket_of(table, chain, id);
    *link_after(table, chain, id) = *bucket;
    *bucket = id;
}

/* Without the memory, chains grow longer. */
static void double_buckets(struct jfrc_table *table, enum jfrc_chain chain)
{
    const struct jfrc_buckets old = table->buckets[chain];
    jfrc_node_id *first = calloc(2 * ((size_t)old.mask + 1), sizeof *first);
    if (!first)
        return;
    table->buckets[chain] = (struct jfrc_buckets){first, 2 * old.mask + 1, old.node_count};
    for (size_t i = 0; i <= old.mask; i++) {
        for (jfrc_node_id id = old.first[i], next; id; id = next) {
            next = *link_after(table, chain, id);
            put_in_bucket(table, chain, id);
        }
    }
    free(old.first);
}

static void enter(struct jfrc_table *table, enum jfrc_chain chain, jfrc_node_id id)
{
    if (table->buckets[chain].node_count++ > table->buckets[chain].mask)
        double_buckets(table, chain);
    put_in_bucket(table, chain, id);
}

static void leave(struct jfrc_table *table, enum jfrc_chain chain, jfrc_node_id id)
{
    jfrc_node_id *link = bucket_of(table, chain, id);
    while (*link && *link != id)
        link = link_after(table, chain, *link);
    if (*link) {
        *link = *link_after(table, chain, id);
        table->buckets[chain].node_count--;
    }
}

static bool ensure_slab(struct jfrc_table *table, jfrc_node_id id)
{
    struct jfrc_node **slab = &table->slabs[id / JFRC_SLAB_NODES];
    return *slab || (*slab = calloc(JFRC_SLAB_NODES, sizeof **slab));
}

bool jfrc_table_init(struct jfrc_table *table, size_t max_nodes)
{
    *table = (struct jfrc_table){.max_id = max_nodes < INT32_MAX ? (jfrc_node_id)max_nodes : INT32_MAX};
    table->slabs = calloc(table->max_id / JFRC_SLAB_NODES + 1, sizeof(struct jfrc_node *));
    for (struct jfrc_buckets *each = table->buckets; each < table->buckets + JFRC_CHAIN_COUNT; each++)
        *each =
            (struct jfrc_buckets){calloc(FIRST_BUCKET_COUNT, sizeof *each->first), FIRST_BUCKET_COUNT - 1, 0};
    return table->slabs && table->buckets[JFRC_BY_REF].first && table->buckets[JFRC_BY_VALUE].first &&
           ensure_slab(table, 0);
}

void jfrc_table_free(struct jfrc_table *table)
{
    for (size_t i = 0; table->slabs && i <= table->last_id / JFRC_SLAB_NODES; i++)
        free(table->slabs[i]);
    free(table->slabs);
    for (size_t chain = 0; chain < JFRC_CHAIN_COUNT; chain++)
        free(table->buckets[chain].first);
}

jfrc_node_id jfrc_table_add(struct jfrc_table *table, struct jfrc_constant_record *record, bool by_value)
{
    jfrc_node_id id = table->first_free;
    if (id)
        table->first_free = *link_after(table, JFRC_BY_REF, id);
    else if (table->last_id < table->max_id && ensure_slab(table, table->last_id + 1))
        id = ++table->last_id;
    else
        return 0;
    *jfrc_table_node(table, id) = (struct jfrc_node){.record = record};
    enter(table, JFRC_BY_REF, id);
    if (by_value)
        enter(table, JFRC_BY_VALUE, id);
    return id;
}

void jfrc_table_remove(struct jfrc_table *table, jfrc_node_id id)
{
    leave(table, JFRC_BY_VALUE, id);
    leave(table, JFRC_BY_REF, id);
    *jfrc_table_node(table, id) = (struct jfrc_node){.next_in_bucket[JFRC_BY_REF] = table->first_free};
    table->first_free = id;
}

jfrc_node_id jfrc_table_find(const struct jfrc_table *table, jfrc_ref ref)
{
    const struct jfrc_buckets *buckets = &table->buckets[JFRC_BY_REF];
    jfrc_node_id id = buckets->first[hash_of_ref(ref) & buckets->mask];
    while (id && jfrc_table_node(table, id)->record->ref != ref)
        id = *link_after(table, JFRC_BY_REF, id);
    return id;
}

jfrc_node_id jfrc_table_find_value(const struct jfrc_table *table, enum jfrc_pool_id pool,
                                   struct jfrc_cursor value)
{
    const struct jfrc_buckets *buckets = &table->buckets[JFRC_BY_VALUE];
    size_t size = jfrc_cursor_left(&value);
    jfrc_node_id id = buckets->first[hash_of_value(value) & buckets->mask];
    for (; id; id = *link_after(table, JFRC_BY_VALUE, id)) {
        const struct jfrc_constant_record *record = jfrc_table_node(table, id)->record;
        if (jfrc_ref_pool(record->ref) == pool && record->value_bytes == size &&
            memcmp(record->value, value.at, size) == 0)
            break;
    }
    return id;
}
