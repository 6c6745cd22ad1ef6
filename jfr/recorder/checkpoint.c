#include "jfr/recorder/checkpoint.h"

#include <string.h>

#include "jfr/constants/named.h"
#include "jfr/recorder/symbols.h"

enum {
    POOL_COUNT = JFRC_POOL_ID_COUNT + 1,
    MAX_MAPPED_FIELDS = 32, /* or a damaged black box could blow each value up a thousandfold */
};

static struct jfrc_mapping map_by_name(const struct jfrc_schema *schema, const struct jfrc_layout *layout)
{
    struct jfrc_mapping mapping = {
        .type = schema ? jfrc_schema_find_name(schema, layout->type_name) : NULL,
        .layout = layout,
    };
    if (mapping.type && mapping.type->field_count > MAX_MAPPED_FIELDS)
        mapping.type = NULL;
    memset(mapping.part_of_field, -1, sizeof mapping.part_of_field);
    for (size_t i = 0; mapping.type && i < mapping.type->field_count && i < sizeof mapping.part_of_field;
         i++) {
        for (size_t part = 0; part < layout->part_count; part++) {
            if (strcmp(mapping.type->fields[i].name, layout->parts[part].name) == 0)
                mapping.part_of_field[i] = (int8_t)part;
        }
    }
    return mapping;
}

static bool maps_to_itself(const struct jfrc_mapping *mapping)
{
    bool is_same = mapping->type && mapping->type->field_count == mapping->layout->part_count;
    for (size_t i = 0; is_same && i < mapping->layout->part_count; i++)
        is_same = mapping->part_of_field[i] == (int8_t)i;
    return is_same;
}

void jfrc_checkpoint_set_schema(struct jfrc_checkpoint *checkpoint, const struct jfrc_schema *schema)
{
    for (size_t pool = 0; pool < JFRC_POOL_ID_COUNT; pool++)
        checkpoint->mappings[pool] = map_by_name(schema, &jfrc_layouts[pool]);
    checkpoint->schema = schema;
    checkpoint->frame_mapping = map_by_name(schema, &jfrc_frame_layout);
    for (size_t pool = 0; pool < JFRC_POOL_ID_COUNT; pool++)
        checkpoint->is_verbatim[pool] = pool == JFRC_STRINGS || maps_to_itself(&checkpoint->mappings[pool]);
    checkpoint->is_verbatim[JFRC_STACKS] &= maps_to_itself(&checkpoint->frame_mapping);
    checkpoint->frame_type_type = schema ? jfrc_schema_find_name(schema, "jdk.types.FrameType") : NULL;
}

static void put_empty_field(struct jfrc_bytes *out, const struct jfrc_field *field)
{
    bool is_plain = !field->is_pooled && !field->is_array;
    enum jfrc_kind kind = field->type->kind;
    size_t width = is_plain && kind == JFRC_KIND_DOUBLE ? 8 : is_plain && kind == JFRC_KIND_FLOAT ? 4 : 1;
    jfrc_bytes_put_big_endian(out, 0, width);
}

void jfrc_put_data_loss(struct jfrc_bytes *out, const struct jfrc_type *type, uint64_t ticks, uint64_t amount,
                        uint64_t total)
{
    struct jfrc_flat_event event;
    out->failed |=
        !jfrc_flat_event_make(&event, NULL, type, ticks,
                              JFRC_VM_VALUES(JFRC_NUMBER("amount", amount), JFRC_NUMBER("total", total)));
    uint8_t *start = jfrc_bytes_extend(out, event.size_bytes + JFRC_VARINT_MAX_BYTES);
    if (start)
        out->size = (size_t)(jfrc_flat_event_put(&event, start) - out->data);
}

static void translate(const struct jfrc_checkpoint *checkpoint, const struct jfrc_mapping *mapping,
                      struct jfrc_cursor *value, struct jfrc_bytes *out);

static void translate_frames(const struct jfrc_checkpoint *checkpoint, struct jfrc_cursor frames,
                             struct jfrc_bytes *out)
{
    size_t count = checkpoint->frame_mapping.type ? jfrc_cursor_count(&frames) : 0;
    jfrc_bytes_put_varint(out, count);
    while (count-- > 0)
        translate(checkpoint, &checkpoint->frame_mapping, &frames, out);
}

/* Moves `value` past one stored value, and appends it in the order of the schema's fields. */
static void translate(const struct jfrc_checkpoint *checkpoint, const struct jfrc_mapping *mapping,
                      struct jfrc_cursor *value, struct jfrc_bytes *out)
{
    const struct jfrc_layout *layout = mapping->layout;
    struct jfrc_cursor parts[JFRC_MAX_PARTS] = {0};
    for (size_t i = 0; i < layout->part_count; i++) {
        parts[i].at = value->at;
        jfrc_part_read(&layout->parts[i], value, NULL, NULL);
        parts[i].end = value->at;
    }
    for (size_t i = 0; i < mapping->type->field_count; i++) {
        int part = i < sizeof mapping->part_of_field ? mapping->part_of_field[i] : -1;
        if (part < 0)
            put_empty_field(out, &mapping->type->fields[i]);
        else if (layout->parts[part].form == JFRC_PART_FRAMES)
            translate_frames(checkpoint, parts[part], out);
        else
            jfrc_bytes_put(out, parts[part].at, jfrc_cursor_left(&parts[part]));
    }
}

static struct jfrc_bytes *begin_entry(struct jfrc_pending_pool *pool, const struct jfrc_type *type,
                                      uint64_t key)
{
    pool->type_id = type->id;
    pool->count++;
    jfrc_bytes_put_varint(&pool->entries, key);
    return &pool->entries;
}

/* They are few, and a checkpoint may have any number of pools of one type. */
static void add_as_its_own_pool(struct jfrc_checkpoint *checkpoint, jfrc_ref ref, struct jfrc_cursor value)
{
    struct jfrc_pending_pool *pools = &checkpoint->pools[JFRC_SCHEMA_POOLS];
    uint64_t type_id = jfrc_cursor_varint(&value);
    if (!checkpoint->schema || !jfrc_schema_find_id(checkpoint->schema, type_id))
        return;
    jfrc_cursor_skip_varints(&value, jfrc_cursor_count(&value));
    size_t size = jfrc_cursor_count(&value);
    pools->count++;
    jfrc_bytes_put_varint(&pools->entries, type_id);
    jfrc_bytes_put_varint(&pools->entries, 1);
    jfrc_bytes_put_varint(&pools->entries, jfrc_ref_key(ref));
    jfrc_bytes_put(&pools->entries, value.at, size);
}

void jfrc_checkpoint_add_value(struct jfrc_checkpoint *checkpoint, jfrc_ref ref, struct jfrc_cursor value)
{
    enum jfrc_pool_id pool = jfrc_ref_pool(ref);
    if (pool == JFRC_SCHEMA_POOLS) {
        add_as_its_own_pool(checkpoint, ref, value);
        return;
    }
    const struct jfrc_mapping *mapping = &checkpoint->mappings[pool];
    if (!mapping->type)
        return;
    struct jfrc_bytes *out = begin_entry(&checkpoint->pools[pool], mapping->type, jfrc_ref_key(ref));
    if (checkpoint->is_verbatim[pool])
        jfrc_bytes_put(out, value.at, jfrc_cursor_left(&value));
    else
        translate(checkpoint, mapping, &value, out);
}

bool jfrc_value_is_nameless(jfrc_ref ref, struct jfrc_cursor value, uint64_t *address, uint64_t *generation)
{
    if (jfrc_ref_pool(ref) != JFRC_METHODS)
        return false;
    jfrc_cursor_skip_varints(&value, JFRC_METHOD_ADDRESS_PART);
    *address = jfrc_cursor_varint(&value);
    *generation = jfrc_cursor_varint(&value);
    return *generation != 0;
}

struct nameless {
    jfrc_ref ref;
    uint64_t address, generation;
};

/* Runs under the store's lock, which is no place to read symbol tables. */
static void add_record(void *context, jfrc_ref ref, struct jfrc_cursor value)
{
    struct jfrc_checkpoint *checkpoint = context;
    struct nameless method = {.ref = ref};
    if (jfrc_value_is_nameless(ref, value, &method.address, &method.generation))
        jfrc_bytes_put(&checkpoint->nameless, &method, sizeof method);
    else
        jfrc_checkpoint_add_value(checkpoint, ref, value);
}

bool jfrc_checkpoint_add(struct jfrc_checkpoint *checkpoint, struct jfrc_constants *constants, jfrc_ref ref,
                         uint64_t stamp)
{
    bool found = jfrc_constants_export(constants, ref, stamp, add_record, checkpoint);
    struct jfrc_bytes value = {0};
    for (size_t i = 0; i < checkpoint->nameless.size / sizeof(struct nameless); i++) {
        /* The frame's key gets the value of the function that it is in. */
        struct nameless method = ((const struct nameless *)checkpoint->nameless.data)[i];
        jfrc_ref named = jfrc_symbols_resolve(constants, method.address, method.generation);
        jfrc_bytes_clear(&value);
        if (jfrc_constants_export(constants, named, stamp, add_record, checkpoint) &&
            jfrc_constants_read(constants, named, &value))
            jfrc_checkpoint_add_value(checkpoint, method.ref,
                                      (struct jfrc_cursor){.at = value.data, .end = value.data + value.size});
    }
    jfrc_bytes_free(&value);
    jfrc_bytes_free(&checkpoint->nameless);
    return found;
}

void jfrc_checkpoint_add_frame_types(struct jfrc_checkpoint *checkpoint)
{
    const struct jfrc_type *type = checkpoint->frame_type_type;
    for (size_t key = 0; type && type->field_count == 1 && key < JFRC_FRAME_TYPE_COUNT; key++) {
        const char *name = jfrc_frame_type_names[key];
        jfrc_bytes_put_utf8(begin_entry(&checkpoint->pools[JFRC_POOL_ID_COUNT], type, key), name,
                            strlen(name));
    }
}

size_t jfrc_checkpoint_bytes(const struct jfrc_checkpoint *checkpoint)
{
    size_t bytes = 0;
    for (size_t i = 0; i < POOL_COUNT; i++)
        bytes += checkpoint->pools[i].entries.size + checkpoint->pools[i].entries.failed;
    return bytes;
}

void jfrc_checkpoint_encode(const struct jfrc_checkpoint *checkpoint, struct jfrc_bytes *out)
{
    /* Readers take an empty pool for an error. */
    size_t filled_count = 0;
    for (size_t i = 0; i < POOL_COUNT; i++)
        filled_count +=
            i == JFRC_SCHEMA_POOLS || checkpoint->pools[i].count == 0 ? checkpoint->pools[i].count : 1;
    jfrc_bytes_put_varint(out, filled_count);

    for (const struct jfrc_pending_pool *pool = checkpoint->pools; pool < checkpoint->pools + POOL_COUNT;
         pool++) {
        if (pool->count == 0)
            continue;
        if (pool != &checkpoint->pools[JFRC_SCHEMA_POOLS]) {
            jfrc_bytes_put_varint(out, pool->type_id);
            jfrc_bytes_put_varint(out, pool->count);
        }
        jfrc_bytes_put(out, pool->entries.data, pool->entries.size);
        out->failed |= pool->entries.failed;
    }
}

void jfrc_checkpoint_clear(struct jfrc_checkpoint *checkpoint)
{
    for (size_t i = 0; i < POOL_COUNT; i++) {
        jfrc_bytes_free(&checkpoint->pools[i].entries);
        checkpoint->pools[i].count = 0;
    }
}
