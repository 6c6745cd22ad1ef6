#include "jfr/recorder/scan.h"

#include <stdlib.h>
#include <string.h>

#include "jfr/format/header.h"

enum {
    SEEN_BITS = 13,
    RECENT_PLAN_COUNT = 256,
    MAX_NESTING = 16,
};

/* What to do for a field. Those below JFRC_POOL_ID_COUNT read a key into that pool. */
enum step {
    SKIP_VARINT = JFRC_POOL_ID_COUNT,
    SKIP_BYTE,
    SKIP_FLOAT,
    SKIP_DOUBLE,
    READ_STRING,
    READ_STRUCT,
    IS_ARRAY = 0x80, /* added to the step for its elements */
};

/* A type, boiled down, since the flusher goes through every event. */
struct plan {
    uint64_t type_id;
    const struct jfrc_type *type;
    const uint8_t *steps;
    size_t keyed_count; /* no field from here on can hold a key */
};

struct jfrc_scanner {
    jfrc_ref_visitor *visit;
    void *context;
    const struct jfrc_schema *schema;
    struct plan *plans; /* by the type's index, and then all their steps */
    const struct plan *recent_plans[RECENT_PLAN_COUNT];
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
        free(scanner->plans);
    free(scanner);
}

static uint8_t step_for(const struct jfrc_field *field)
{
    static const uint8_t by_kind[JFRC_KIND_STRUCT + 1] = {
        [JFRC_KIND_BOOLEAN] = SKIP_BYTE,  [JFRC_KIND_BYTE] = SKIP_BYTE,     [JFRC_KIND_FLOAT] = SKIP_FLOAT,
        [JFRC_KIND_DOUBLE] = SKIP_DOUBLE, [JFRC_KIND_STRING] = READ_STRING, [JFRC_KIND_STRUCT] = READ_STRUCT,
    };
    for (size_t pool = 0; field->is_pooled && pool < JFRC_POOL_ID_COUNT; pool++) {
        if (strcmp(field->type->name, jfrc_layouts[pool].type_name) == 0)
            return (uint8_t)pool;
    }
    /* That includes keys into pools whose constants are not ours to write. */
    return field->is_pooled || !by_kind[field->type->kind] ? SKIP_VARINT : by_kind[field->type->kind];
}

static struct plan make_plan(const struct jfrc_type *type, uint8_t *steps)
{
    struct plan plan = {type->id, type, steps, 0};
    for (size_t i = 0; i < type->field_count; i++) {
        uint8_t step = step_for(&type->fields[i]);
        if (step < SKIP_VARINT || step >= READ_STRING)
            plan.keyed_count = i + 1;
        steps[i] = type->fields[i].is_array ? step | IS_ARRAY : step;
    }
    return plan;
}

void jfrc_scanner_set_schema(struct jfrc_scanner *scanner, const struct jfrc_schema *schema)
{
    size_t type_count = schema ? schema->type_count : 0, field_count = 0;
    for (size_t i = 0; i < type_count; i++)
        field_count += schema->types[i].field_count;
    memset(scanner->recent_plans, 0, sizeof scanner->recent_plans);
    free(scanner->plans);
    scanner->plans = malloc(type_count * sizeof *scanner->plans + field_count + 1);
    scanner->schema = scanner->plans ? schema : NULL;
    if (!scanner->plans)
        return;
    uint8_t *steps = (uint8_t *)(scanner->plans + type_count);
    for (size_t i = 0; i < type_count; steps += schema->types[i++].field_count)
        scanner->plans[i] = make_plan(&schema->types[i], steps);
}

void jfrc_scanner_forget(struct jfrc_scanner *scanner)
{
    memset(scanner->seen, 0, sizeof scanner->seen);
}

static inline void meet(struct jfrc_scanner *scanner, enum jfrc_pool_id pool, uint64_t key)
{
    if (key == 0)
        return;
    jfrc_ref ref = jfrc_ref_of(pool, key);
    jfrc_ref *seen = &scanner->seen[ref * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SEEN_BITS)];
    if (*seen != ref) {
        *seen = ref;
        scanner->visit(scanner->context, ref);
    }
}

/* Cursors go by value here, which lets the compiler keep them in registers. */
static struct jfrc_cursor scan_slowly(struct jfrc_scanner *scanner, const struct jfrc_field *field,
                                      uint8_t step, struct jfrc_cursor at, int depth);

__attribute__((always_inline)) static inline struct jfrc_cursor scan_fields(struct jfrc_scanner *scanner,
                                                                            const struct plan *plan,
                                                                            size_t count,
                                                                            struct jfrc_cursor at, int depth)
{
    for (size_t i = 0; i < count; i++) {
        uint8_t step = plan->steps[i];
        if (step == SKIP_VARINT) {
            jfrc_cursor_skip_varint(&at);
        } else if (step < SKIP_VARINT) {
            meet(scanner, step, jfrc_cursor_varint(&at));
        } else if (step == READ_STRING && i + 1 == count && depth == 0) {
            if (jfrc_cursor_byte(&at) == JFRC_STRING_POOLED) /* nothing after it matters */
                meet(scanner, JFRC_STRINGS, jfrc_cursor_varint(&at));
        } else {
            at = scan_slowly(scanner, &plan->type->fields[i], step, at, depth);
        }
    }
    return at;
}

static struct jfrc_cursor scan_slowly(struct jfrc_scanner *scanner, const struct jfrc_field *field,
                                      uint8_t step, struct jfrc_cursor at, int depth)
{
    if (step & IS_ARRAY) {
        for (size_t count = jfrc_cursor_count(&at); count > 0 && !at.failed; count--)
            at = scan_slowly(scanner, field, step ^ IS_ARRAY, at, depth);
    } else if (step == READ_STRUCT) {
        if (depth < MAX_NESTING && !at.failed)
            return scan_fields(scanner, &scanner->plans[field->type->index], field->type->field_count, at,
                               depth + 1);
        jfrc_cursor_fail(&at);
    } else if (step == READ_STRING) {
        meet(scanner, JFRC_STRINGS, jfrc_cursor_skip_string(&at));
    } else if (step <= SKIP_VARINT) {
        uint64_t key = jfrc_cursor_varint(&at);
        meet(scanner, step, step == SKIP_VARINT ? 0 : key);
    } else {
        jfrc_cursor_take(&at, step == SKIP_BYTE ? 1 : step == SKIP_FLOAT ? sizeof(float) : sizeof(double));
    }
    return at;
}

static inline const struct plan *find_plan(struct jfrc_scanner *scanner, uint64_t type_id)
{
    const struct plan **recent = &scanner->recent_plans[type_id % RECENT_PLAN_COUNT];
    if (!*recent || (*recent)->type_id != type_id) {
        const struct jfrc_type *type = scanner->schema ? jfrc_schema_find_id(scanner->schema, type_id) : NULL;
        *recent = type ? &scanner->plans[type->index] : NULL;
    }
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

        const struct plan *plan = find_plan(scanner, type_id);
        if (plan)
            scan_fields(scanner, plan, plan->keyed_count, event, 0);
        else
            result.has_unknown_type = true;
    }
    return result;
}
