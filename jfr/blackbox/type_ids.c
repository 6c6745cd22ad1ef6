#include "jfr/blackbox/type_ids.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "jfr/format/header.h"
#include "os/hash_table.h"

enum {
    SHAPE_DEPTH = 4, /* from an event to a frame's class */
};

struct jfrc_known_type {
    uint64_t id;
    uint64_t shape; /* a hash of its name, its fields, and their types */
    uint64_t round; /* in which it was last given out */
    UT_hash_handle hh, shape_handle;
};

void jfrc_type_ids_free(struct jfrc_type_ids *known)
{
    struct jfrc_known_type *type = known->by_id;
    HASH_CLEAR(shape_handle, known->by_shape);
    HASH_CLEAR(hh, known->by_id);
    for (struct jfrc_known_type *next; type; type = next) {
        next = type->hh.next;
        free(type);
    }
}

static uint64_t mix(uint64_t hash, const char *text, uint64_t number)
{
    return XXH3_64bits_withSeed(text, strlen(text), XXH3_64bits_withSeed(&number, sizeof number, hash));
}

/* `shapes` has room for twice the types. */
static void find_shapes(const struct jfrc_schema *schema, uint64_t *shapes)
{
    uint64_t *inner = shapes + schema->type_count;
    for (int depth = 0; depth < SHAPE_DEPTH; depth++) {
        memcpy(inner, shapes, schema->type_count * sizeof *shapes);
        for (const struct jfrc_type *type = schema->types; type < schema->types + schema->type_count;
             type++) {
            uint64_t hash = mix(0, type->name, type->is_simple);
            for (const struct jfrc_field *field = type->fields; field < type->fields + type->field_count;
                 field++)
                hash = mix(hash, field->name,
                           4 * inner[field->type->index] + 2U * field->is_pooled + field->is_array);
            shapes[type->index] = hash;
        }
    }
}

static struct jfrc_known_type *with_id(const struct jfrc_type_ids *known, uint64_t id)
{
    struct jfrc_known_type *found;
    HASH_FIND(hh, known->by_id, &id, sizeof id, found);
    return found;
}

static struct jfrc_known_type *with_shape(const struct jfrc_type_ids *known, uint64_t shape)
{
    struct jfrc_known_type *found;
    HASH_FIND(shape_handle, known->by_shape, &shape, sizeof shape, found);
    return found;
}

static struct jfrc_known_type *add(struct jfrc_type_ids *known, uint64_t id, uint64_t shape)
{
    struct jfrc_known_type *type = calloc(1, sizeof *type);
    if (!type)
        return NULL;
    type->id = id;
    type->shape = shape;
    HASH_ADD(hh, known->by_id, id, sizeof id, type);
    if (!type->hh.tbl) {
        free(type);
        return NULL;
    }
    if (!with_shape(known, shape))
        HASH_ADD(shape_handle, known->by_shape, shape, sizeof shape, type);
    known->highest_id = id > known->highest_id ? id : known->highest_id;
    return type;
}

/* Each class loader's copy of an event class has one shape, and needs an id of its own. */
static struct jfrc_known_type *find_other_id(struct jfrc_type_ids *known, uint64_t own_id, uint64_t shape)
{
    struct jfrc_known_type *alike = with_shape(known, shape);
    if (alike && alike->round != known->round)
        return alike;
    uint64_t id = own_id;
    if (with_id(known, id))
        id = (known->highest_id + 1) % INT64_MAX;
    while (id <= JFRC_TYPE_CHECKPOINT || with_id(known, id))
        id++;
    return add(known, id, shape);
}

uint64_t *jfrc_type_ids_assign(struct jfrc_type_ids *known, const struct jfrc_schema *schema, bool keeps)
{
    size_t count = schema->type_count;
    uint64_t *ids = calloc(3 * count + 1, sizeof *ids);
    if (!ids)
        return NULL;
    uint64_t *shapes = ids + count, *is_done = shapes + count;
    find_shapes(schema, shapes);
    known->round++;
    for (size_t i = 0; i < count; i++) {
        struct jfrc_known_type *same = with_id(known, ids[i] = schema->types[i].id);
        /* Some recorders describe the two records that are no events. */
        is_done[i] = ids[i] <= JFRC_TYPE_CHECKPOINT || (same && (keeps || same->shape == shapes[i]));
        if (same && is_done[i])
            same->round = known->round;
    }
    for (size_t i = 0; i < count; i++) {
        if (is_done[i])
            continue;
        struct jfrc_known_type *type =
            keeps ? add(known, ids[i], shapes[i]) : find_other_id(known, ids[i], shapes[i]);
        if (!type) {
            free(ids);
            return NULL;
        }
        type->round = known->round;
        ids[i] = type->id;
    }
    return ids;
}

struct rewriting {
    struct jfrc_bytes *out;
    struct jfrc_cursor in;
    const struct jfrc_schema *schema;
    uint64_t first_id_string; /* the new ids follow the old strings, by their types' index */
};

static void copy_number(struct rewriting *rewriting)
{
    jfrc_bytes_put_varint(rewriting->out, jfrc_cursor_varint(&rewriting->in));
}

/* `element` is what the bytes that come next were parsed to. */
static void put_element(struct rewriting *rewriting, const struct jfrc_element *element)
{
    const char *id_name = strcmp(element->name, "class") == 0 ? "id" : "class";
    copy_number(rewriting); /* the name */
    copy_number(rewriting);
    for (size_t i = 0; i < element->attribute_count; i++) {
        const struct jfrc_attribute *attribute = &element->attributes[i];
        const struct jfrc_type *type =
            strcmp(attribute->name, id_name) == 0
                ? jfrc_schema_find_id(rewriting->schema, strtoull(attribute->value, NULL, 10))
                : NULL;
        copy_number(rewriting);
        uint64_t value = jfrc_cursor_varint(&rewriting->in);
        jfrc_bytes_put_varint(rewriting->out, type ? rewriting->first_id_string + type->index : value);
    }
    copy_number(rewriting);
    for (size_t i = 0; i < element->child_count; i++)
        put_element(rewriting, &element->children[i]);
}

void jfrc_type_ids_put_descriptor(struct jfrc_bytes *out, struct jfrc_cursor descriptor,
                                  const struct jfrc_schema *schema, const uint64_t *ids)
{
    bool has_new = false;
    for (size_t i = 0; i < schema->type_count; i++)
        has_new |= ids[i] != schema->types[i].id;
    if (!has_new) {
        jfrc_bytes_put(out, descriptor.at, jfrc_cursor_left(&descriptor));
        return;
    }
    struct jfrc_arena arena = {0};
    struct jfrc_element root;
    out->failed |= jfrc_element_parse(descriptor.at, jfrc_cursor_left(&descriptor), &arena, &root) != JFRC_OK;
    if (!out->failed) {
        size_t string_count = jfrc_cursor_count(&descriptor);
        const uint8_t *strings = descriptor.at;
        for (size_t i = 0; i < string_count; i++)
            jfrc_cursor_skip_string(&descriptor);
        jfrc_bytes_put_varint(out, string_count + schema->type_count);
        jfrc_bytes_put(out, strings, (size_t)(descriptor.at - strings));
        for (size_t i = 0; i < schema->type_count; i++) {
            char text[24];
            jfrc_bytes_put_utf8(out, text, (size_t)snprintf(text, sizeof text, "%" PRIu64, ids[i]));
        }
        put_element(&(struct rewriting){out, descriptor, schema, string_count}, &root);
    }
    jfrc_arena_free(&arena);
}
