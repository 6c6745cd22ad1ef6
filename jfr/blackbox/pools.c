#include "jfr/blackbox/pools.h"

#include <string.h>

#include "jfr/recorder/checkpoint.h"
#include "jfr/recorder/symbols.h"

#define FIRST_MADE_KEY (UINT64_C(1) << 55) /* which the store never gets to */

struct pools {
    struct jfrc_checkpoint checkpoint;
    struct jfrc_bytes scratch;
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

static bool is_value_of(enum jfrc_pool_id pool, struct jfrc_cursor value)
{
    jfrc_value_read(&jfrc_layouts[pool], &value, NULL, NULL);
    return !value.failed && jfrc_cursor_left(&value) == 0;
}

void jfrc_builder_add_constants(struct jfrc_builder *builder, const struct jfrc_snapshot *snapshot,
                                jfrc_code_finder *find_code)
{
    struct pools pools = {.next_key = FIRST_MADE_KEY};
    jfrc_checkpoint_set_schema(&pools.checkpoint, builder->schema);
    jfrc_checkpoint_add_frame_types(&pools.checkpoint);
    struct jfrc_cursor list = jfrc_cursor_over(snapshot->constants.data, snapshot->constants.size);
    while (jfrc_cursor_left(&list) > 0) {
        jfrc_ref ref = jfrc_cursor_varint(&list);
        size_t size = jfrc_cursor_count(&list);
        struct jfrc_cursor value = jfrc_cursor_over(jfrc_cursor_take(&list, size), size);
        uint64_t address, generation;
        if (jfrc_ref_pool(ref) >= JFRC_POOL_ID_COUNT || !is_value_of(jfrc_ref_pool(ref), value))
            builder->refused_bytes += size;
        else if (jfrc_value_is_nameless(ref, value, &address, &generation))
            add_nameless(&pools, jfrc_ref_key(ref), address, find_code);
        else
            jfrc_checkpoint_add_value(&pools.checkpoint, ref, value);
        if (jfrc_checkpoint_bytes(&pools.checkpoint) >= JFRC_CHECKPOINT_BYTES)
            write_out(&pools, builder);
    }
    write_out(&pools, builder);
    jfrc_bytes_free(&pools.scratch);
}
