/*
 * The kinds of constant, and how the value of each is kept.
 *
 * A value is its parts in the order given here, encoded as in a chunk. It does not depend on any JDK:
 * the chunk writer matches parts to the fields of the current schema by name.
 *
 * Black boxes store these values. A pool may be added, but a changed layout is a new version of the box.
 */
#ifndef JFRC_CONSTANTS_VALUE_H
#define JFRC_CONSTANTS_VALUE_H

#include "jfr/format/cursor.h"

/* These numbers are stored in the region. */
enum jfrc_pool_id {
    JFRC_STRINGS = 0,
    JFRC_SYMBOLS = 1,
    JFRC_THREADS = 2,
    JFRC_THREAD_GROUPS = 3,
    JFRC_CLASSES = 4,
    JFRC_CLASS_LOADERS = 5,
    JFRC_PACKAGES = 6,
    JFRC_MODULES = 7,
    JFRC_METHODS = 8,
    JFRC_STACKS = 9,
    JFRC_OLD_OBJECTS = 10,
    JFRC_REFERENCES = 11,
    JFRC_REFERRING_FIELDS = 12,
    JFRC_REFERRING_ELEMENTS = 13,
    JFRC_GC_ROOTS = 14,
    /* Labels: a value is one text. */
    JFRC_ROOT_SYSTEMS = 15,
    JFRC_ROOT_TYPES = 16,
    JFRC_THREAD_STATES = 17,
    JFRC_GC_NAMES = 18,
    JFRC_GC_CAUSES = 19,
    JFRC_GC_WHENS = 20,
    JFRC_FLAG_ORIGINS = 21,
    JFRC_OOP_MODES = 22,
    /* Every pool that has no layout here. A value names its type, and is encoded as the schema says. */
    JFRC_SCHEMA_POOLS = 23,
    JFRC_FRAMES = 24, /* which no event refers to (frames.h) */
    JFRC_POOL_ID_COUNT,
};

/* A pool and a key in one word. Keys are below 2^56, and key 0 stands for null. */
typedef uint64_t jfrc_ref;

static inline jfrc_ref jfrc_ref_of(enum jfrc_pool_id pool, uint64_t key)
{
    return key ? key << 8 | pool : 0;
}

static inline enum jfrc_pool_id jfrc_ref_pool(jfrc_ref ref)
{
    return (enum jfrc_pool_id)(ref & 0xff);
}

static inline uint64_t jfrc_ref_key(jfrc_ref ref)
{
    return ref >> 8;
}

enum {
    JFRC_FIRST_VM_METHOD_ID =
        1 << 22, /* its class's id is above the low 16 bits, and above those of the VM's types */
};

/*
 * A thread, class or method that the VM has a number for gets its key from that, so it has one key whichever
 * recorder saw it. For a method it is the number itself, which JDK 25's jdk.jfr writes into events.
 */
static inline jfrc_ref jfrc_ref_of_vm_id(enum jfrc_pool_id pool, uint64_t id)
{
    bool is_method = pool == JFRC_METHODS;
    bool fits = id < UINT64_C(1) << 53 && (!is_method || id >= JFRC_FIRST_VM_METHOD_ID);
    return fits ? jfrc_ref_of(pool, is_method ? id : 2 * id) : 0;
}

/* The other keys keep clear of those. `count` is from 1. */
static inline jfrc_ref jfrc_ref_of_count(enum jfrc_pool_id pool, uint64_t count)
{
    if (pool == JFRC_THREADS || pool == JFRC_CLASSES)
        return jfrc_ref_of(pool, 2 * count - 1);
    return jfrc_ref_of(
        pool, pool == JFRC_METHODS && count >= JFRC_FIRST_VM_METHOD_ID ? count | UINT64_C(1) << 53 : count);
}

enum jfrc_part_form {
    JFRC_PART_NUMBER, /* booleans too */
    JFRC_PART_TEXT,
    JFRC_PART_KEY,    /* into the pool `target` */
    JFRC_PART_FRAMES, /* a count, and that many values of jfrc_frame_layout */
    JFRC_PART_REFS,   /* a count, and that many refs into any pool */
    JFRC_PART_BYTES,  /* a count, and that many bytes */
    JFRC_PART_KEYS,   /* a count, and that many keys into the pool `target` */
};

enum {
    JFRC_MAX_PARTS = 7,
    JFRC_THREAD_ID_PART = 3,      /* its Java id */
    JFRC_METHOD_ADDRESS_PART = 5, /* and the generation is next */
};

struct jfrc_layout {
    const char *type_name;
    size_t part_count;
    struct jfrc_part {
        const char *name;
        enum jfrc_part_form form;
        enum jfrc_pool_id target;
    } parts[JFRC_MAX_PARTS];
};

extern const struct jfrc_layout jfrc_layouts[JFRC_POOL_ID_COUNT];
extern const struct jfrc_layout jfrc_frame_layout;

/* Keys of jdk.types.FrameType. Some tools go by the first four numbers, not by their descriptions. */
enum jfrc_frame_type {
    JFRC_FRAME_INTERPRETED = 0,
    JFRC_FRAME_COMPILED = 1,
    JFRC_FRAME_INLINED = 2,
    JFRC_FRAME_NATIVE = 3,
    JFRC_FRAME_UNKNOWN = 4,
    JFRC_FRAME_TYPE_COUNT,
};

extern const char *const jfrc_frame_type_names[JFRC_FRAME_TYPE_COUNT];

typedef void jfrc_ref_visitor(void *context, jfrc_ref ref);

/* Moves past one part, and visits the constants that it refers to unless `visit` is NULL. */
void jfrc_part_read(const struct jfrc_part *part, struct jfrc_cursor *value, jfrc_ref_visitor *visit,
                    void *context);

/* Likewise for a whole value. */
void jfrc_value_read(const struct jfrc_layout *layout, struct jfrc_cursor *value, jfrc_ref_visitor *visit,
                     void *context);

/* The pool that a pooled field of this type refers to. JFRC_POOL_ID_COUNT for frame types, whose keys are
 * fixed. */
enum jfrc_pool_id jfrc_pool_of_type(const char *type_name);

#endif
