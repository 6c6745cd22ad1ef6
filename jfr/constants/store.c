#include "jfr/constants/store.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "buffers/epoch.h"
#include "jfr/constants/frames.h"
#include "jfr/constants/table.h"
#include "os/lock.h"
#include "os/log.h"

enum {
    RECLAIM_BATCH = 512, /* frees per turn at the lock, which writing threads may be waiting for */
};

struct jfrc_constants {
    struct jfrc_region *region;
    struct jfrc_pool *epochs;
    size_t limit_bytes;

    pthread_mutex_t lock;
    struct jfrc_table table; /* its node 0 closes the ring of retired constants */
    uint64_t interned_count[JFRC_POOL_ID_COUNT];
    struct jfrc_bytes stack; /* scratch, with room for any stack that is kept, so an export needs no memory */
    size_t retired_count;
    size_t retired_bytes;
    size_t bytes;
    bool overflowed;
};

static uint64_t inherited_count[JFRC_POOL_ID_COUNT];

struct jfrc_constants *jfrc_constants_create(struct jfrc_region *region, struct jfrc_pool *epochs,
                                             size_t limit_bytes)
{
    struct jfrc_constants *constants = calloc(1, sizeof *constants);
    if (!constants)
        return NULL;
    constants->region = region;
    constants->epochs = epochs;
    constants->limit_bytes = limit_bytes;
    memcpy(constants->interned_count, inherited_count, sizeof inherited_count);
    pthread_mutex_init(&constants->lock, NULL);
    if (jfrc_table_init(&constants->table, limit_bytes / JFRC_LINE_BYTES + 1))
        return constants;
    jfrc_constants_destroy(constants);
    return NULL;
}

void jfrc_constants_abandon(const struct jfrc_constants *constants)
{
    memcpy(inherited_count, constants->interned_count, sizeof inherited_count);
}

static struct jfrc_node *node_of(const struct jfrc_constants *constants, jfrc_node_id id)
{
    return jfrc_table_node(&constants->table, id);
}

static jfrc_node_id find(const struct jfrc_constants *constants, jfrc_ref ref)
{
    return jfrc_table_find(&constants->table, ref);
}

static void visit_children(const struct jfrc_constant_record *record, jfrc_ref_visitor *visit, void *context)
{
    struct jfrc_cursor value = jfrc_value_of(record);
    jfrc_value_read(jfrc_layout_of(record->ref, value), &value, visit, context);
}

static size_t memory_of(const struct jfrc_node *node)
{
    return sizeof *node + jfrc_block_bytes(node->record);
}

static uint64_t retired_epoch_of(const struct jfrc_constants *constants, const struct jfrc_node *node)
{
    uint64_t now = jfrc_epoch_now(constants->epochs);
    return now - (uint32_t)(now - node->retired_epoch);
}

static void hold(struct jfrc_constants *constants, jfrc_node_id id)
{
    struct jfrc_node *node = node_of(constants, id);
    if (node->holds++ == 0) {
        node_of(constants, node->older)->newer = node->newer;
        node_of(constants, node->newer)->older = node->older;
        constants->retired_count--;
        constants->retired_bytes -= memory_of(node);
    }
}

static void release(struct jfrc_constants *constants, jfrc_node_id id)
{
    struct jfrc_node *node = node_of(constants, id), *ends = node_of(constants, 0);
    if (--node->holds == 0) {
        node->retired_epoch = (uint32_t)jfrc_epoch_now(constants->epochs);
        node->older = ends->older;
        node->newer = 0;
        node_of(constants, ends->older)->newer = id;
        ends->older = id;
        constants->retired_count++;
        constants->retired_bytes += memory_of(node);
    }
}

/* A child is looked up inside an open event, so it is missing only if that was abandoned. */
static void hold_child(void *constants, jfrc_ref ref)
{
    jfrc_node_id child = find(constants, ref);
    if (child)
        hold(constants, child);
}

static void release_child(void *constants, jfrc_ref ref)
{
    jfrc_node_id child = find(constants, ref);
    if (node_of(constants, child)->holds > 0)
        release(constants, child);
}

static void free_record(struct jfrc_constants *constants, struct jfrc_constant_record *record)
{
    constants->bytes -= jfrc_block_bytes(record);
    jfrc_region_release(constants->region, record);
}

static jfrc_node_id refuse(struct jfrc_constants *constants)
{
    if (!constants->overflowed) /* this may be a commit under a lock that the log function takes */
        jfrc_log_warning_safely("no room for more constants: ",
                                "some stacks, classes, threads or strings will read as null");
    constants->overflowed = true;
    return 0;
}

static struct jfrc_cursor cursor_over(const struct jfrc_bytes *value)
{
    struct jfrc_cursor cursor = jfrc_cursor_over(value->data, value->size);
    cursor.failed = value->failed;
    return cursor;
}

/* Not published yet. NULL if there is no room. */
static struct jfrc_constant_record *make_record(struct jfrc_constants *constants, jfrc_ref ref,
                                                struct jfrc_cursor value)
{
    size_t size = jfrc_cursor_left(&value);
    bool fits = !value.failed && constants->bytes + size <= constants->limit_bytes;
    struct jfrc_constant_record *record =
        fits ? jfrc_region_acquire(constants->region, sizeof *record + size) : NULL;
    if (record) {
        constants->bytes += jfrc_block_bytes(record);
        record->ref = ref;
        record->value_bytes = size;
        memcpy(record->value, value.at, size);
    }
    return record;
}

/* The new constant is held once. */
static jfrc_node_id add(struct jfrc_constants *constants, jfrc_ref ref, struct jfrc_cursor value,
                        bool by_value)
{
    struct jfrc_constant_record *record = make_record(constants, ref, value);
    jfrc_node_id id = record ? jfrc_table_add(&constants->table, record, by_value) : 0;
    if (!id) {
        if (record)
            free_record(constants, record);
        return refuse(constants);
    }
    node_of(constants, id)->holds = 1;
    visit_children(record, hold_child, constants);
    jfrc_block_publish(record, JFRC_BLOCK_CONSTANT);
    return id;
}

static jfrc_ref intern_locked(struct jfrc_constants *constants, enum jfrc_pool_id pool,
                              struct jfrc_cursor value)
{
    jfrc_node_id id = jfrc_table_find_value(&constants->table, pool, value);
    if (id)
        hold(constants, id);
    else if (!(id = add(constants, jfrc_ref_of_count(pool, ++constants->interned_count[pool]), value, true)))
        return 0;
    release(constants, id); /* with no other holder, it is retired as of now */
    return node_of(constants, id)->record->ref;
}

static uint64_t keep_frame(void *constants, struct jfrc_cursor frame)
{
    return jfrc_ref_key(intern_locked(constants, JFRC_FRAMES, frame));
}

/* Into the scratch. */
static bool pack(struct jfrc_constants *constants, const struct jfrc_bytes *whole)
{
    jfrc_bytes_clear(&constants->stack);
    if (!jfrc_bytes_extend(&constants->stack, whole->size + JFRC_VARINT_MAX_BYTES))
        return refuse(constants);
    jfrc_bytes_clear(&constants->stack);
    jfrc_stack_pack(cursor_over(whole), keep_frame, constants, &constants->stack);
    return !constants->stack.failed;
}

jfrc_ref jfrc_constants_intern(struct jfrc_constants *constants, enum jfrc_pool_id pool,
                               const struct jfrc_bytes *value)
{
    if (value->failed)
        return 0;
    jfrc_lock(&constants->lock);
    jfrc_ref ref = 0;
    if (pool != JFRC_STACKS)
        ref = intern_locked(constants, pool, cursor_over(value));
    else if (pack(constants, value))
        ref = intern_locked(constants, pool, cursor_over(&constants->stack));
    jfrc_unlock(&constants->lock);
    return ref;
}

bool jfrc_constants_define(struct jfrc_constants *constants, jfrc_ref ref, const struct jfrc_bytes *value)
{
    jfrc_lock(&constants->lock);
    bool defined = ref && !find(constants, ref) && add(constants, ref, cursor_over(value), false);
    jfrc_unlock(&constants->lock);
    return defined;
}

/* `node` is held. The new record comes before the old one goes, so a black box always has one. */
static void replace(struct jfrc_constants *constants, struct jfrc_node *node, const struct jfrc_bytes *value)
{
    struct jfrc_constant_record *old = node->record;
    if (value->failed ||
        (value->size == old->value_bytes && memcmp(value->data, old->value, value->size) == 0))
        return;
    struct jfrc_constant_record *record = make_record(constants, old->ref, cursor_over(value));
    if (!record)
        return;
    node->record = record;
    visit_children(record, hold_child, constants);
    jfrc_block_publish(record, JFRC_BLOCK_CONSTANT);
    visit_children(old, release_child, constants);
    free_record(constants, old);
}

jfrc_ref jfrc_constants_identify(struct jfrc_constants *constants, enum jfrc_pool_id pool,
                                 struct jfrc_identity identity, const struct jfrc_bytes *value)
{
    jfrc_ref ref = jfrc_ref_of_vm_id(pool, identity.vm_id);
    if (!ref)
        return jfrc_constants_intern(constants, pool, value);
    jfrc_lock(&constants->lock);
    jfrc_node_id id = find(constants, ref);
    if (id)
        hold(constants, id);
    if (id && identity.is_current)
        replace(constants, node_of(constants, id), value);
    if (id || (id = add(constants, ref, cursor_over(value), false)))
        release(constants, id);
    jfrc_unlock(&constants->lock);
    return id ? ref : 0;
}

static struct jfrc_cursor value_or_none(const struct jfrc_constants *constants, jfrc_node_id id)
{
    return id ? jfrc_value_of(node_of(constants, id)->record) : (struct jfrc_cursor){0};
}

static struct jfrc_cursor find_frame(void *constants, uint64_t key)
{
    return value_or_none(constants, find(constants, jfrc_ref_of(JFRC_FRAMES, key)));
}

bool jfrc_constants_read(struct jfrc_constants *constants, jfrc_ref ref, struct jfrc_bytes *out)
{
    jfrc_lock(&constants->lock);
    jfrc_node_id id = find(constants, ref);
    struct jfrc_cursor value = value_or_none(constants, id);
    if (jfrc_value_is_packed(ref, value))
        jfrc_stack_unpack(value, find_frame, constants, out);
    else
        jfrc_bytes_put(out, value.at, jfrc_cursor_left(&value));
    jfrc_unlock(&constants->lock);
    return id && !out->failed;
}

bool jfrc_constants_hold(struct jfrc_constants *constants, jfrc_ref ref)
{
    jfrc_lock(&constants->lock);
    jfrc_node_id id = find(constants, ref);
    if (id)
        hold(constants, id);
    jfrc_unlock(&constants->lock);
    return id != 0;
}

void jfrc_constants_release(struct jfrc_constants *constants, jfrc_ref ref)
{
    jfrc_lock(&constants->lock);
    release_child(constants, ref);
    jfrc_unlock(&constants->lock);
}

static bool reclaim_one(struct jfrc_constants *constants, uint64_t oldest_epoch)
{
    jfrc_node_id id = node_of(constants, 0)->newer;
    if (!id || retired_epoch_of(constants, node_of(constants, id)) >= oldest_epoch)
        return false;
    struct jfrc_constant_record *record = node_of(constants, id)->record;
    hold(constants, id); /* takes it off the list */
    visit_children(record, release_child, constants);
    jfrc_table_remove(&constants->table, id);
    free_record(constants, record);
    return true;
}

size_t jfrc_constants_reclaim(struct jfrc_constants *constants, uint64_t oldest_epoch)
{
    for (;;) {
        int freed = 0;
        jfrc_lock(&constants->lock);
        while (freed < RECLAIM_BATCH && reclaim_one(constants, oldest_epoch))
            freed++;
        size_t remaining = constants->retired_count;
        jfrc_unlock(&constants->lock);
        if (freed < RECLAIM_BATCH)
            return remaining;
    }
}

uint64_t jfrc_constants_epoch_to_fit(struct jfrc_constants *constants, size_t bytes)
{
    uint64_t epoch = 0;
    jfrc_lock(&constants->lock);
    const struct jfrc_node *node = node_of(constants, 0);
    for (size_t left = constants->retired_bytes; node->newer && left > bytes; left -= memory_of(node)) {
        node = node_of(constants, node->newer);
        epoch = retired_epoch_of(constants, node) + 1;
    }
    jfrc_unlock(&constants->lock);
    return epoch;
}

void jfrc_constants_destroy(struct jfrc_constants *constants)
{
    if (!constants)
        return;
    for (jfrc_node_id id = 1; id <= constants->table.last_id; id++)
        jfrc_region_release(constants->region, node_of(constants, id)->record);
    jfrc_table_free(&constants->table);
    jfrc_bytes_free(&constants->stack);
    pthread_mutex_destroy(&constants->lock);
    free(constants);
}

size_t jfrc_constants_bytes(struct jfrc_constants *constants)
{
    jfrc_lock(&constants->lock);
    size_t bytes = constants->bytes;
    jfrc_unlock(&constants->lock);
    return bytes;
}

bool jfrc_constants_overflowed(struct jfrc_constants *constants)
{
    jfrc_lock(&constants->lock);
    bool overflowed = constants->overflowed;
    jfrc_unlock(&constants->lock);
    return overflowed;
}

/* A list and not recursion: a path to a GC root is hundreds deep, and the caller may have a small stack. */
struct export_walk {
    struct jfrc_constants *constants;
    uint32_t stamp;
    jfrc_node_id waiting;
};

static jfrc_node_id queue(struct export_walk *walk, jfrc_ref ref)
{
    jfrc_node_id id = find(walk->constants, ref);
    struct jfrc_node *node = node_of(walk->constants, id);
    if (id && node->export_stamp != walk->stamp) {
        node->export_stamp = walk->stamp;
        node->next_to_export = walk->waiting;
        walk->waiting = id;
    }
    return id;
}

static void queue_child(void *walk, jfrc_ref ref)
{
    queue(walk, ref);
}

static struct jfrc_cursor queue_frame(void *context, uint64_t key)
{
    struct export_walk *walk = context;
    return value_or_none(walk->constants, queue(walk, jfrc_ref_of(JFRC_FRAMES, key)));
}

bool jfrc_constants_export(struct jfrc_constants *constants, jfrc_ref ref, uint64_t stamp,
                           jfrc_constant_sink *sink, void *context)
{
    struct export_walk walk = {constants, (uint32_t)stamp, 0};
    jfrc_lock(&constants->lock);
    bool found = queue(&walk, ref) != 0;
    while (walk.waiting) {
        const struct jfrc_constant_record *record = node_of(constants, walk.waiting)->record;
        walk.waiting = node_of(constants, walk.waiting)->next_to_export;
        struct jfrc_cursor value = jfrc_value_of(record);
        if (jfrc_value_is_packed(record->ref, value)) {
            jfrc_bytes_clear(&constants->stack);
            jfrc_stack_unpack(value, queue_frame, &walk, &constants->stack);
            value = cursor_over(&constants->stack);
        } else {
            visit_children(record, queue_child, &walk);
        }
        if (jfrc_ref_pool(record->ref) != JFRC_FRAMES)
            sink(context, record->ref, value);
    }
    jfrc_unlock(&constants->lock);
    return found;
}
