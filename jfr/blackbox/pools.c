#include "jfr/blackbox/pools.h"

#include <stdlib.h>
#include <string.h>

#include "jfr/constants/frames.h"
#include "jfr/recorder/checkpoint.h"
#include "jfr/recorder/symbols.h"
#include "os/memory.h"

#define FIRST_MADE_KEY (UINT64_C(1) << 55) /* which the store never gets to */

struct constant {
    jfrc_ref ref;
    struct jfrc_cursor value;
};

struct pools {
    struct jfrc_checkpoint checkpoint;
    struct jfrc_bytes scratch;
    struct jfrc_bytes frames; /* constants, in the order of their keys */
    uint64_t next_key;
};

static void add_scratch(struct pools *pools, enum jfrc_pool_id pool, uint64_t key)
{
    if (!pools->scratch.failed)
        jfrc_checkpoint_add_value(&pools->checkpoint, jfrc_ref_of(pool, key),
                                  jfrc_cursor_over(pools->scratch.data, pools->scratch.size));
    jfrc_bytes_clear(&pools->scratch);
}

static uint64_t add_symbol(struct pools *pools, const char *text)
{
    jfrc_bytes_put_utf8(&pools->scratch, text, strlen(text));
    add_scratch(pools, JFRC_SYMBOLS, pools->next_key);
    return pools->next_key++;
}

static void add_parts(struct pools *pools, enum jfrc_pool_id pool, uint64_t key,
                      const uint64_t parts[static JFRC_MAX_PARTS])
{
    for (size_t i = 0; i < jfrc_layouts[pool].part_count; i++)
        jfrc_bytes_put_varint(&pools->scratch, parts[i]);
    add_scratch(pools, pool, key);
}

static void add_nameless(struct pools *pools, uint64_t key, uint64_t address, jfrc_code_finder *find_code)
{
    const char *library = find_code ? find_code(&address) : "unknown";
    char hex[sizeof "0x" + 16] = "", *name = hex + sizeof hex - 1;
    do
        *--name = "0123456789abcdef"[address % 16];
    while ((address /= 16) > 0);
    *--name = 'x';
    *--name = '0';

    uint64_t class_key = pools->next_key++;
    add_parts(pools, JFRC_CLASSES, class_key, (uint64_t[JFRC_MAX_PARTS]){0, add_symbol(pools, library)});
    uint64_t name_key = add_symbol(pools, name);
    add_parts(pools, JFRC_METHODS, key,
              (uint64_t[JFRC_MAX_PARTS]){class_key, name_key, add_symbol(pools, JFRC_NATIVE_DESCRIPTOR),
                                         JFRC_NATIVE_MODIFIERS});
}

static void write_out(struct pools *pools, struct jfrc_builder *builder)
{
    jfrc_checkpoint_encode(&pools->checkpoint, &pools->scratch);
    builder->records.failed |= pools->scratch.failed;
    jfrc_builder_add_pools(builder, jfrc_cursor_over(pools->scratch.data, pools->scratch.size));
    jfrc_bytes_clear(&pools->scratch);
    jfrc_checkpoint_clear(&pools->checkpoint);
}

/* Moves `list` past one. False if it is no value of its pool. */
static bool next_constant(struct jfrc_cursor *list, struct constant *out)
{
    out->ref = jfrc_cursor_varint(list);
    size_t size = jfrc_cursor_count(list);
    struct jfrc_cursor value = out->value = jfrc_cursor_over(jfrc_cursor_take(list, size), size);
    if (jfrc_ref_pool(out->ref) >= JFRC_POOL_ID_COUNT)
        return false;
    jfrc_value_read(jfrc_layout_of(out->ref, value), &value, NULL, NULL);
    return !value.failed && jfrc_cursor_left(&value) == 0;
}

static int by_ref(const void *left, const void *right)
{
    const struct constant *a = left, *b = right;
    return (a->ref > b->ref) - (a->ref < b->ref);
}

static void index_frames(struct jfrc_bytes *frames, struct jfrc_cursor list)
{
    for (struct constant constant; jfrc_cursor_left(&list) > 0;) {
        if (next_constant(&list, &constant) && jfrc_ref_pool(constant.ref) == JFRC_FRAMES)
            jfrc_bytes_put(frames, &constant, sizeof constant);
    }
    jfrc_sort(frames->data, frames->size / sizeof(struct constant), sizeof(struct constant), by_ref);
}

static struct jfrc_cursor find_frame(void *context, uint64_t key)
{
    const struct jfrc_bytes *frames = context;
    const struct constant wanted = {.ref = jfrc_ref_of(JFRC_FRAMES, key)};
    const struct constant *found =
        frames->size ? bsearch(&wanted, frames->data, frames->size / sizeof wanted, sizeof wanted, by_ref)
                     : NULL;
    return found ? found->value : wanted.value;
}

static void add_constant(struct pools *pools, struct constant constant, jfrc_code_finder *find_code)
{
    uint64_t address, generation;
    if (jfrc_value_is_nameless(constant.ref, constant.value, &address, &generation)) {
        add_nameless(pools, jfrc_ref_key(constant.ref), address, find_code);
    } else if (jfrc_value_is_packed(constant.ref, constant.value)) {
        jfrc_stack_unpack(constant.value, find_frame, &pools->frames, &pools->scratch);
        add_scratch(pools, JFRC_STACKS, jfrc_ref_key(constant.ref));
    } else if (jfrc_ref_pool(constant.ref) != JFRC_FRAMES) {
        jfrc_checkpoint_add_value(&pools->checkpoint, constant.ref, constant.value);
    }
}

void jfrc_builder_add_constants(struct jfrc_builder *builder, const struct jfrc_snapshot *snapshot,
                                jfrc_code_finder *find_code)
{
    struct pools pools = {.next_key = FIRST_MADE_KEY};
    jfrc_checkpoint_set_schema(&pools.checkpoint, builder->schema);
    jfrc_checkpoint_add_frame_types(&pools.checkpoint);
    struct jfrc_cursor list = jfrc_cursor_over(snapshot->constants.data, snapshot->constants.size);
    index_frames(&pools.frames, list);
    builder->records.failed |= pools.frames.failed;
    for (struct constant constant; jfrc_cursor_left(&list) > 0;) {
        if (next_constant(&list, &constant))
            add_constant(&pools, constant, find_code);
        else
            builder->refused_bytes += jfrc_cursor_left(&constant.value);
        if (jfrc_checkpoint_bytes(&pools.checkpoint) >= JFRC_CHECKPOINT_BYTES)
            write_out(&pools, builder);
    }
    write_out(&pools, builder);
    jfrc_bytes_free(&pools.scratch);
    jfrc_bytes_free(&pools.frames);
}
