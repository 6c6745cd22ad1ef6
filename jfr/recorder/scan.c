#include "jfr/recorder/scan.h"

#include <stdlib.h>
#include <string.h>

#include "jfr/format/header.h"

enum {
    SEEN_BITS = 13,
    RECENT_TYPE_COUNT = 256,
    MAX_NESTING = 16,
    NO_POOL = 0xff,
};

/* What the scanner has worked out about a type. */
struct notes {
    uint8_t pool;       /* that of its constants, if they are ours to write */
    size_t keyed_count; /* no field from here on can hold a key */
};

struct jfrc_scanner {
    jfrc_ref_visitor *visit;
    void *context;
    const struct jfrc_schema *schema;
    struct notes *notes; /* by the type's index */
    const struct jfrc_type *recent_types[RECENT_TYPE_COUNT];
    jfrc_ref seen[1 << SEEN_BITS];
};

struct jfrc_scanner *jfrc_scanner_create(jfrc_ref_visitor *visit, void *context)
{
    struct jfrc_scanner *scanner = calloc(1, sizeof *scanner);
    if (scanner) {
        scanner->visit = visit;
        scanner->context = context;
    }
    return scanner;
}

void jfrc_scanner_destroy(struct jfrc_scanner *scanner)
{
    if (scanner)
        free(scanner->notes);
    free(scanner);
}

static struct notes study(const struct jfrc_type *type)
{
    struct notes notes = {.pool = NO_POOL};
    for (size_t pool = 0; pool < JFRC_POOL_ID_COUNT; pool++) {
        if (strcmp(type->name, jfrc_layouts[pool].type_name) == 0)
            notes.pool = (uint8_t)pool;
    }
    for (size_t i = 0; i < type->field_count; i++) {
        const struct jfrc_field *field = &type->fields[i];
        if (field->is_pooled || field->type->kind == JFRC_KIND_STRING ||
            field->type->kind == JFRC_KIND_STRUCT)
            notes.keyed_count = i + 1;
    }
    return notes;
}

void jfrc_scanner_set_schema(struct jfrc_scanner *scanner, const struct jfrc_schema *schema)
{
    memset(scanner->recent_types, 0, sizeof scanner->recent_types);
    free(scanner->notes);
    scanner->notes = schema ? calloc(schema->type_count + 1, sizeof *scanner->notes) : NULL;
    scanner->schema = scanner->notes ? schema : NULL;
    for (size_t i = 0; scanner->schema && i < schema->type_count; i++)
        scanner->notes[i] = study(&schema->types[i]);
}

void jfrc_scanner_forget(struct jfrc_scanner *scanner)
{
    memset(scanner->seen, 0, sizeof scanner->seen);
}

static inline void meet(struct jfrc_scanner *scanner, uint8_t pool, uint64_t key)
{
    if (key == 0 || pool == NO_POOL)
        return;
    jfrc_ref ref = jfrc_ref_of(pool, key);
    jfrc_ref *seen = &scanner->seen[ref * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SEEN_BITS)];
    if (*seen != ref) {
        *seen = ref;
        scanner->visit(scanner->context, ref);
    }
}

static void scan_nested(struct jfrc_scanner *scanner, const struct jfrc_field *field,
                        struct jfrc_cursor *event, int depth);

/* For all but structs. */
static inline void scan_scalar(struct jfrc_scanner *scanner, const struct jfrc_field *field,
                               struct jfrc_cursor *event)
{
    enum jfrc_kind kind = field->type->kind;
    if (field->is_pooled)
        meet(scanner, scanner->notes[field->type->index].pool, jfrc_cursor_varint(event));
    else if (kind == JFRC_KIND_STRING)
        meet(scanner, JFRC_STRINGS, jfrc_cursor_skip_string(event));
    else if (kind == JFRC_KIND_BOOLEAN || kind == JFRC_KIND_BYTE)
        jfrc_cursor_byte(event);
    else if (kind == JFRC_KIND_FLOAT || kind == JFRC_KIND_DOUBLE)
        jfrc_cursor_take(event, kind == JFRC_KIND_FLOAT ? sizeof(float) : sizeof(double));
    else
        jfrc_cursor_skip_varint(event);
}

static bool is_struct(const struct jfrc_field *field)
{
    return !field->is_pooled && field->type->kind == JFRC_KIND_STRUCT;
}

static inline void scan_fields(struct jfrc_scanner *scanner, const struct jfrc_field *fields, size_t count,
                               struct jfrc_cursor *event, int depth)
{
    for (const struct jfrc_field *field = fields; field < fields + count; field++) {
        if (field->is_array || is_struct(field))
            scan_nested(scanner, field, event, depth + 1);
        else
            scan_scalar(scanner, field, event);
    }
}

static void scan_nested(struct jfrc_scanner *scanner, const struct jfrc_field *field,
                        struct jfrc_cursor *event, int depth)
{
    if (depth > MAX_NESTING)
        jfrc_cursor_fail(event);
    for (size_t count = field->is_array ? jfrc_cursor_count(event) : 1; count > 0 && !event->failed;
         count--) {
        if (is_struct(field))
            scan_fields(scanner, field->type->fields, field->type->field_count, event, depth);
        else
            scan_scalar(scanner, field, event);
    }
}

static const struct jfrc_type *find_type(struct jfrc_scanner *scanner, uint64_t id)
{
    const struct jfrc_type **recent = &scanner->recent_types[id % RECENT_TYPE_COUNT];
    if (!*recent || (*recent)->id != id)
        *recent = scanner->schema ? jfrc_schema_find_id(scanner->schema, id) : NULL;
    return *recent;
}

struct jfrc_scan_result jfrc_scan(struct jfrc_scanner *scanner, const uint8_t *records, size_t size)
{
    struct jfrc_scan_result result = {0};
    while (result.whole_bytes < size) {
        const uint8_t *start = records + result.whole_bytes;
        struct jfrc_cursor event = {.at = start, .end = records + size};
        uint64_t event_bytes = jfrc_cursor_varint(&event);
        uint64_t type_id = jfrc_cursor_varint(&event);
        if (event.failed || event_bytes > size - result.whole_bytes ||
            event_bytes < (size_t)(event.at - start))
            break;
        event.end = start + event_bytes;
        result.whole_bytes += event_bytes;
        if (type_id == JFRC_TYPE_METADATA || type_id == JFRC_TYPE_CHECKPOINT)
            continue;

        const struct jfrc_type *type = find_type(scanner, type_id);
        if (type)
            scan_fields(scanner, type->fields, scanner->notes[type->index].keyed_count, &event, 0);
        else
            result.has_unknown_type = true;
    }
    return result;
}
