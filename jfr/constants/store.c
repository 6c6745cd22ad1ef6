#include "jfr/constants/store.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "buffers/epoch.h"
#include "os/hash_table.h"
#include "os/lock.h"
#include "os/log.h"

enum {
    RECLAIM_BATCH = 512, /* frees per turn at the lock, which writing threads may be waiting for */
};

struct constant {
    jfrc_ref ref;
    struct jfrc_constant_record *record;
    uint64_t holds; /* at 0 it is on the retired list */
    uint64_t retired_epoch;
    uint64_t export_stamp;
    struct constant *prev, *next;
    struct constant *next_to_export;
    UT_hash_handle by_ref;
    UT_hash_handle by_value; /* interned constants only */
};

struct jfrc_constants {
    struct jfrc_region *region;
    struct jfrc_pool *epochs;
    size_t limit_bytes;

    pthread_mutex_t lock;
    struct constant *by_ref;
    struct constant *by_value[JFRC_POOL_ID_COUNT]; /* the hash finds the bucket; all bytes are compared */
    uint64_t interned_count[JFRC_POOL_ID_COUNT];
    struct constant *retired; /* oldest first */
    size_t retired_count;
    size_t retired_bytes;
    size_t bytes;
    bool overflowed;
};

struct jfrc_constants *jfrc_constants_create(struct jfrc_region *region, struct jfrc_pool *epochs,
                                             size_t limit_bytes)
{
    struct jfrc_constants *constants = calloc(1, sizeof *constants);
    if (constants) {
        constants->region = region;
        constants->epochs = epochs;
        constants->limit_bytes = limit_bytes;
        pthread_mutex_init(&constants->lock, NULL);
    }
    return constants;
}

static struct constant *find(struct jfrc_constants *constants, jfrc_ref ref)
{
    struct constant *constant;
    HASH_FIND(by_ref, constants->by_ref, &ref, sizeof ref, constant);
    return constant;
}

static void visit_children(const struct constant *constant, jfrc_ref_visitor *visit, void *context)
{
    const struct jfrc_constant_record *record = constant->record;
    struct jfrc_cursor value = {.at = record->value, .end = record->value + record->value_bytes};
    jfrc_value_read(&jfrc_layouts[jfrc_ref_pool(constant->ref)], &value, visit, context);
}

static size_t memory_of(const struct constant *constant)
{
    return sizeof *constant + jfrc_block_bytes(constant->record);
}

static void hold(struct jfrc_constants *constants, struct constant *constant)
{
    if (constant->holds++ == 0) {
        DL_DELETE(constants->retired, constant);
        constants->retired_count--;
        constants->retired_bytes -= memory_of(constant);
    }
}

static void release(struct jfrc_constants *constants, struct constant *constant)
{
    if (--constant->holds == 0) {
        constant->retired_epoch = jfrc_epoch_now(constants->epochs);
        DL_APPEND(constants->retired, constant);
        constants->retired_count++;
        constants->retired_bytes += memory_of(constant);
    }
}

/* A child is looked up inside an open event, so it is missing only if that was abandoned. */
static void hold_child(void *constants, jfrc_ref ref)
{
    struct constant *child = find(constants, ref);
    if (child)
        hold(constants, child);
}

static void release_child(void *constants, jfrc_ref ref)
{
    struct constant *child = find(constants, ref);
    if (child && child->holds > 0)
        release(constants, child);
}

static void discard(struct jfrc_constants *constants, struct constant *constant)
{
    if (JFRC_HASH_ADDED(constant->by_value))
        HASH_DELETE(by_value, constants->by_value[jfrc_ref_pool(constant->ref)], constant);
    if (JFRC_HASH_ADDED(constant->by_ref))
        HASH_DELETE(by_ref, constants->by_ref, constant);
    constants->bytes -= jfrc_block_bytes(constant->record);
    jfrc_region_release(constants->region, constant->record);
    free(constant);
}

static struct constant *refuse(struct jfrc_constants *constants)
{
    if (!constants->overflowed)
        jfrc_log(JFRC_LOG_WARNING,
                 "no room for more constants (%zu MiB in use): some stacks, classes, threads or strings "
                 "will read as null",
                 constants->bytes >> 20);
    constants->overflowed = true;
    return NULL;
}

/* Not published yet. NULL if there is no room. */
static struct jfrc_constant_record *make_record(struct jfrc_constants *constants, jfrc_ref ref,
                                                const struct jfrc_bytes *value)
{
    bool fits = !value->failed && constants->bytes + value->size <= constants->limit_bytes;
    struct jfrc_constant_record *record =
        fits ? jfrc_region_acquire(constants->region, sizeof *record + value->size) : NULL;
    if (record) {
        constants->bytes += jfrc_block_bytes(record);
        record->ref = ref;
        record->value_bytes = value->size;
        memcpy(record->value, value->data, value->size);
    }
    return record;
}

/* The new constant is held once. */
static struct constant *add(struct jfrc_constants *constants, jfrc_ref ref, const struct jfrc_bytes *value)
{
    struct constant *constant = calloc(1, sizeof *constant);
    if (!constant || !(constant->record = make_record(constants, ref, value))) {
        free(constant);
        return refuse(constants);
    }
    constant->holds = 1;
    constant->ref = ref;

    HASH_ADD(by_ref, constants->by_ref, ref, sizeof ref, constant);
    if (!JFRC_HASH_ADDED(constant->by_ref)) {
        discard(constants, constant);
        return refuse(constants);
    }
    visit_children(constant, hold_child, constants);
    jfrc_block_publish(constant->record, JFRC_BLOCK_CONSTANT);
    return constant;
}

jfrc_ref jfrc_constants_intern(struct jfrc_constants *constants, enum jfrc_pool_id pool,
                               const struct jfrc_bytes *value)
{
    if (value->failed)
        return 0;
    unsigned size = (unsigned)value->size;
    unsigned hash;
    HASH_VALUE(value->data, size, hash);

    jfrc_lock(&constants->lock);
    struct constant *constant;
    HASH_FIND_BYHASHVALUE(by_value, constants->by_value[pool], value->data, size, hash, constant);
    if (constant) {
        hold(constants, constant);
    } else {
        constant = add(constants, jfrc_ref_of_count(pool, ++constants->interned_count[pool]), value);
        /* If this fails, the same value gets a second key later, which does no harm. */
        if (constant)
            HASH_ADD_KEYPTR_BYHASHVALUE(by_value, constants->by_value[pool], constant->record->value, size,
                                        hash, constant);
    }
    jfrc_ref ref = constant ? constant->ref : 0;
    if (constant)
        release(constants, constant); /* with no other holder, it is retired as of now */
    jfrc_unlock(&constants->lock);
    return ref;
}

bool jfrc_constants_define(struct jfrc_constants *constants, jfrc_ref ref, const struct jfrc_bytes *value)
{
    jfrc_lock(&constants->lock);
    bool defined = ref && !find(constants, ref) && add(constants, ref, value);
    jfrc_unlock(&constants->lock);
    return defined;
}

/* `constant` is held. The new record comes before the old one goes, so a black box always has one. */
static void replace(struct jfrc_constants *constants, struct constant *constant,
                    const struct jfrc_bytes *value)
{
    const struct constant old = {.ref = constant->ref, .record = constant->record};
    if (value->failed ||
        (value->size == old.record->value_bytes && memcmp(value->data, old.record->value, value->size) == 0))
        return;
    struct jfrc_constant_record *record = make_record(constants, constant->ref, value);
    if (!record)
        return;
    constant->record = record;
    visit_children(constant, hold_child, constants);
    jfrc_block_publish(record, JFRC_BLOCK_CONSTANT);
    visit_children(&old, release_child, constants);
    constants->bytes -= jfrc_block_bytes(old.record);
    jfrc_region_release(constants->region, old.record);
}

jfrc_ref jfrc_constants_identify(struct jfrc_constants *constants, enum jfrc_pool_id pool,
                                 struct jfrc_identity identity, const struct jfrc_bytes *value)
{
    jfrc_ref ref = jfrc_ref_of_vm_id(pool, identity.vm_id);
    if (!ref)
        return jfrc_constants_intern(constants, pool, value);
    jfrc_lock(&constants->lock);
    struct constant *constant = find(constants, ref);
    if (constant)
        hold(constants, constant);
    if (constant && identity.is_current)
        replace(constants, constant, value);
    if (constant || (constant = add(constants, ref, value)))
        release(constants, constant);
    jfrc_unlock(&constants->lock);
    return constant ? ref : 0;
}

bool jfrc_constants_read(struct jfrc_constants *constants, jfrc_ref ref, struct jfrc_bytes *out)
{
    jfrc_lock(&constants->lock);
    const struct constant *constant = find(constants, ref);
    if (constant)
        jfrc_bytes_put(out, constant->record->value, constant->record->value_bytes);
    jfrc_unlock(&constants->lock);
    return constant && !out->failed;
}

bool jfrc_constants_hold(struct jfrc_constants *constants, jfrc_ref ref)
{
    jfrc_lock(&constants->lock);
    struct constant *constant = find(constants, ref);
    if (constant)
        hold(constants, constant);
    jfrc_unlock(&constants->lock);
    return constant != NULL;
}

void jfrc_constants_release(struct jfrc_constants *constants, jfrc_ref ref)
{
    jfrc_lock(&constants->lock);
    release_child(constants, ref);
    jfrc_unlock(&constants->lock);
}

static bool reclaim_one(struct jfrc_constants *constants, uint64_t oldest_epoch)
{
    struct constant *constant = constants->retired;
    if (!constant || constant->retired_epoch >= oldest_epoch)
        return false;
    hold(constants, constant); /* takes it off the list */
    visit_children(constant, release_child, constants);
    discard(constants, constant);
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
    size_t left = constants->retired_bytes;
    for (const struct constant *constant = constants->retired; constant && left > bytes;
         constant = constant->next) {
        left -= memory_of(constant);
        epoch = constant->retired_epoch + 1;
    }
    jfrc_unlock(&constants->lock);
    return epoch;
}

void jfrc_constants_destroy(struct jfrc_constants *constants)
{
    if (!constants)
        return;
    struct constant *constant = constants->by_ref;
    HASH_CLEAR(by_ref, constants->by_ref);
    for (size_t pool = 0; pool < JFRC_POOL_ID_COUNT; pool++)
        HASH_CLEAR(by_value, constants->by_value[pool]);
    for (struct constant *next; constant; constant = next) {
        next = constant->by_ref.next;
        jfrc_region_release(constants->region, constant->record);
        free(constant);
    }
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
    uint64_t stamp;
    struct constant *waiting;
};

static void queue_for_export(void *context, jfrc_ref ref)
{
    struct export_walk *walk = context;
    struct constant *constant = find(walk->constants, ref);
    if (constant && constant->export_stamp != walk->stamp) {
        constant->export_stamp = walk->stamp;
        LL_PREPEND2(walk->waiting, constant, next_to_export);
    }
}

bool jfrc_constants_export(struct jfrc_constants *constants, jfrc_ref ref, uint64_t stamp,
                           jfrc_constant_sink *sink, void *context)
{
    struct export_walk walk = {constants, stamp, NULL};
    jfrc_lock(&constants->lock);
    bool found = find(constants, ref) != NULL;
    queue_for_export(&walk, ref);
    for (const struct constant *constant; (constant = walk.waiting);) {
        walk.waiting = constant->next_to_export;
        sink(context, constant->record);
        visit_children(constant, queue_for_export, &walk);
    }
    jfrc_unlock(&constants->lock);
    return found;
}
