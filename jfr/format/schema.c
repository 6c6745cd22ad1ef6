#include "jfr/format/schema.h"

#include <stdlib.h>
#include <string.h>

#include "os/memory.h"

/* A `class` element, with the id that the types are sorted by. */
struct declaration {
    uint64_t id;
    const struct jfrc_element *element;
};

static const char *const kind_names[] = {
    [JFRC_KIND_BOOLEAN] = "boolean", [JFRC_KIND_BYTE] = "byte",     [JFRC_KIND_CHAR] = "char",
    [JFRC_KIND_SHORT] = "short",     [JFRC_KIND_INT] = "int",       [JFRC_KIND_LONG] = "long",
    [JFRC_KIND_FLOAT] = "float",     [JFRC_KIND_DOUBLE] = "double", [JFRC_KIND_STRING] = "java.lang.String",
};

static enum jfrc_kind kind_of(const char *name)
{
    for (enum jfrc_kind kind = JFRC_KIND_BOOLEAN; kind <= JFRC_KIND_STRING; kind++) {
        if (strcmp(name, kind_names[kind]) == 0)
            return kind;
    }
    return JFRC_KIND_STRUCT;
}

/* False, leaving `value` alone, if the attribute is missing or no number. */
static bool read_number(const struct jfrc_element *element, const char *name, uint64_t *value)
{
    const char *text = element ? jfrc_element_attribute(element, name) : NULL;
    if (!text)
        return false;
    char *end;
    uint64_t number = strtoull(text, &end, 10);
    if (end == text || *end)
        return false;
    *value = number;
    return true;
}

static size_t count_children(const struct jfrc_element *element, const char *name)
{
    size_t count = 0;
    for (size_t i = 0; i < element->child_count; i++)
        count += strcmp(element->children[i].name, name) == 0;
    return count;
}

static const struct jfrc_type *referenced_type(const struct jfrc_schema *schema,
                                               const struct jfrc_element *element)
{
    uint64_t id;
    return read_number(element, "class", &id) ? jfrc_schema_find_id(schema, id) : NULL;
}

/* NULL if memory is short. One of an undeclared type is left out: no value's encoding depends on it. */
static const struct jfrc_annotation *read_annotations(struct jfrc_schema *schema,
                                                      const struct jfrc_element *owner, size_t *count)
{
    struct jfrc_annotation *annotations =
        jfrc_arena_allocate(&schema->arena, count_children(owner, "annotation"), sizeof *annotations);
    for (size_t i = 0; annotations && i < owner->child_count; i++) {
        const struct jfrc_element *child = &owner->children[i];
        const struct jfrc_type *type =
            strcmp(child->name, "annotation") == 0 ? referenced_type(schema, child) : NULL;
        if (type)
            annotations[(*count)++] = (struct jfrc_annotation){.type = type, .element = child};
    }
    return annotations;
}

static const struct {
    const char *annotation;
    const char *value;
    enum jfrc_field_flag flag;
    enum jfrc_time_unit unit;
} time_units[] = {
    {"jdk.jfr.Timestamp", "TICKS", JFRC_FIELD_IS_TIMESTAMP, JFRC_TIME_TICKS},
    {"jdk.jfr.Timestamp", "MILLISECONDS_SINCE_EPOCH", JFRC_FIELD_IS_TIMESTAMP, JFRC_TIME_MILLISECONDS},
    {"jdk.jfr.Timestamp", "NANOSECONDS_SINCE_EPOCH", JFRC_FIELD_IS_TIMESTAMP, JFRC_TIME_NANOSECONDS},
    {"jdk.jfr.Timespan", "TICKS", JFRC_FIELD_IS_TIMESPAN, JFRC_TIME_TICKS},
    {"jdk.jfr.Timespan", "NANOSECONDS", JFRC_FIELD_IS_TIMESPAN, JFRC_TIME_NANOSECONDS},
    {"jdk.jfr.Timespan", "MICROSECONDS", JFRC_FIELD_IS_TIMESPAN, JFRC_TIME_MICROSECONDS},
    {"jdk.jfr.Timespan", "MILLISECONDS", JFRC_FIELD_IS_TIMESPAN, JFRC_TIME_MILLISECONDS},
    {"jdk.jfr.Timespan", "SECONDS", JFRC_FIELD_IS_TIMESPAN, JFRC_TIME_SECONDS},
};

/* Notes what changes how a number is read. A time in an unknown unit stays a plain number. */
static void apply_annotation(struct jfrc_field *field, const struct jfrc_annotation *annotation)
{
    const char *name = annotation->type->name;
    if (strcmp(name, "jdk.jfr.Unsigned") == 0)
        field->flags |= JFRC_FIELD_IS_UNSIGNED;
    if (field->time_unit || strncmp(name, "jdk.jfr.Times", strlen("jdk.jfr.Times")) != 0)
        return;
    const char *value = jfrc_element_attribute(annotation->element, "value");
    for (size_t i = 0; value && i < sizeof time_units / sizeof *time_units; i++) {
        if (strcmp(name, time_units[i].annotation) == 0 && strcmp(value, time_units[i].value) == 0) {
            field->flags |= time_units[i].flag;
            field->time_unit = time_units[i].unit;
        }
    }
}

static enum jfrc_status define_field(struct jfrc_schema *schema, struct jfrc_field *field,
                                     const struct jfrc_element *element)
{
    uint64_t dimension = 0;
    read_number(element, "dimension", &dimension);
    field->name = jfrc_element_attribute(element, "name");
    field->type = referenced_type(schema, element);
    field->is_array = dimension > 0;
    field->is_pooled = jfrc_element_attribute(element, "constantPool") != NULL;
    if (!field->name || !field->type)
        return JFRC_ERROR_FORMAT;
    if (!field->is_pooled && field->type->kind == JFRC_KIND_STRUCT && field->type->field_count == 0)
        return JFRC_ERROR_FORMAT;
    field->annotations = read_annotations(schema, element, &field->annotation_count);
    field->flags = field->is_array ? JFRC_FIELD_IS_ARRAY : 0;
    for (size_t i = 0; i < field->annotation_count; i++)
        apply_annotation(field, &field->annotations[i]);
    return field->annotations ? JFRC_OK : JFRC_ERROR_MEMORY;
}

static enum jfrc_storage storage_of(const struct jfrc_field *field)
{
    enum jfrc_kind kind = field->type->kind;
    if (field->is_array)
        return JFRC_STORED_ANYHOW;
    if (field->is_pooled)
        return kind == JFRC_KIND_STRUCT && !field->type->is_simple ? JFRC_STORED_KEY : JFRC_STORED_VARINT;
    if (kind == JFRC_KIND_LONG)
        return field->flags & (JFRC_FIELD_IS_TIMESTAMP | JFRC_FIELD_IS_TIMESPAN) ? JFRC_STORED_TIME
                                                                                 : JFRC_STORED_LONG;
    return jfrc_field_holds_varints(field) ? JFRC_STORED_VARINT
           : kind <= JFRC_KIND_BYTE        ? JFRC_STORED_BYTE
           : kind == JFRC_KIND_DOUBLE      ? JFRC_STORED_DOUBLE
           : kind == JFRC_KIND_STRING      ? JFRC_STORED_STRING
                                           : JFRC_STORED_ANYHOW;
}

static enum jfrc_status define_type(struct jfrc_schema *schema, struct jfrc_type *type,
                                    const struct jfrc_element *element)
{
    struct jfrc_field *field = jfrc_arena_allocate(&schema->arena, type->field_count, sizeof *field);
    type->fields = field;
    type->annotations = read_annotations(schema, element, &type->annotation_count);
    enum jfrc_status status = field && type->annotations ? JFRC_OK : JFRC_ERROR_MEMORY;
    for (size_t i = 0; i < element->child_count && !status; i++) {
        if (strcmp(element->children[i].name, "field") != 0)
            continue;
        status = define_field(schema, field, &element->children[i]);
        field->storage = status ? JFRC_STORED_ANYHOW : (uint8_t)storage_of(field);
        field++;
    }
    type->is_all_varints = !status && type->kind == JFRC_KIND_STRUCT;
    for (size_t i = 0; i < type->field_count && type->is_all_varints; i++)
        type->is_all_varints = !type->fields[i].is_array && jfrc_field_holds_varints(&type->fields[i]);
    return status;
}

/* All that other types need to know of this one before its fields are linked. */
static enum jfrc_status declare_type(struct jfrc_type *type, const struct jfrc_element *element)
{
    type->name = jfrc_element_attribute(element, "name");
    if (!type->name)
        return JFRC_ERROR_FORMAT;
    type->super_name = jfrc_element_attribute(element, "superType");
    type->is_event = type->super_name && strcmp(type->super_name, "jdk.jfr.Event") == 0;
    type->field_count = count_children(element, "field");
    type->kind = type->field_count || type->is_event ? JFRC_KIND_STRUCT : kind_of(type->name);
    type->is_simple =
        !type->is_event && type->field_count == 1 && jfrc_element_attribute(element, "simpleType");
    return type->field_count > JFRC_SCHEMA_MAX_FIELDS ? JFRC_ERROR_LIMIT : JFRC_OK;
}

static int compare_declarations(const void *left, const void *right)
{
    const struct declaration *a = left;
    const struct declaration *b = right;
    if (a->id != b->id)
        return a->id < b->id ? -1 : 1;
    return (a->element > b->element) - (a->element < b->element);
}

static enum jfrc_status read_types(struct jfrc_schema *schema, const struct jfrc_element *metadata)
{
    size_t count = count_children(metadata, "class");
    if (count > JFRC_SCHEMA_MAX_TYPES)
        return JFRC_ERROR_LIMIT;
    struct declaration *sorted = jfrc_arena_allocate(&schema->arena, count, sizeof *sorted);
    struct jfrc_type *types = jfrc_arena_allocate(&schema->arena, count, sizeof *types);
    if (!sorted || !types)
        return JFRC_ERROR_MEMORY;
    for (size_t i = 0, found = 0; i < metadata->child_count; i++) {
        if (strcmp(metadata->children[i].name, "class") != 0)
            continue;
        sorted[found].element = &metadata->children[i];
        if (!read_number(&metadata->children[i], "id", &sorted[found++].id))
            return JFRC_ERROR_FORMAT;
    }
    jfrc_sort(sorted, count, sizeof *sorted, compare_declarations);

    schema->types = types;
    enum jfrc_status status = JFRC_OK;
    for (size_t i = 0; i < count && !status; i++) {
        if (i + 1 < count && sorted[i + 1].id == sorted[i].id)
            continue; /* an id that is declared again means its last declaration */
        size_t index = schema->type_count++;
        sorted[index] = sorted[i];
        types[index] = (struct jfrc_type){.id = sorted[i].id, .index = index};
        status = declare_type(&types[index], sorted[i].element);
        if (types[index].kind == JFRC_KIND_STRING)
            schema->string_type = &types[index];
    }
    for (size_t i = 0; i < schema->type_count && !status; i++)
        status = define_type(schema, &types[i], sorted[i].element);
    return status;
}

enum jfrc_status jfrc_schema_parse(const uint8_t *descriptor, size_t size, struct jfrc_schema **out)
{
    struct jfrc_schema *schema = jfrc_memory_zeroed(sizeof *schema);
    if (!schema)
        return JFRC_ERROR_MEMORY;
    struct jfrc_element root;
    enum jfrc_status status = jfrc_element_parse(descriptor, size, &schema->arena, &root);
    if (!status) {
        const struct jfrc_element *metadata = jfrc_element_child(&root, "metadata");
        status = metadata ? read_types(schema, metadata) : JFRC_ERROR_FORMAT;
    }
    if (status) {
        jfrc_schema_destroy(schema);
        return status;
    }

    uint64_t standard_ms = 0;
    uint64_t summer_ms = 0;
    read_number(jfrc_element_child(&root, "region"), "gmtOffset", &standard_ms);
    read_number(jfrc_element_child(&root, "region"), "dst", &summer_ms);
    schema->utc_offset_ms = (int64_t)(standard_ms + summer_ms);
    *out = schema;
    return JFRC_OK;
}

void jfrc_schema_destroy(struct jfrc_schema *schema)
{
    if (schema)
        jfrc_arena_free(&schema->arena);
    jfrc_memory_free(schema, sizeof *schema);
}

const struct jfrc_type *jfrc_schema_find_id(const struct jfrc_schema *schema, uint64_t id)
{
    size_t low = 0;
    size_t high = schema->type_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (schema->types[middle].id == id)
            return &schema->types[middle];
        if (schema->types[middle].id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

const struct jfrc_type *jfrc_schema_find_name(const struct jfrc_schema *schema, const char *name)
{
    for (size_t i = 0; i < schema->type_count; i++) {
        if (strcmp(schema->types[i].name, name) == 0)
            return &schema->types[i];
    }
    return NULL;
}
