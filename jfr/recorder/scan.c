#include "jfr/recorder/scan.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "jfr/format/header.h"

enum {
    SEEN_BITS = 13,
    KEYS_PER_GROUP = 64,
    RECENT_PLAN_COUNT = 256,
    MAX_NESTING = 16,
    LOOK_AHEAD_BYTES = 1024,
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

typedef unsigned __int128 window; /* sixteen bytes of an event, the first lowest */

/* The type, time, duration, thread and stack of an event, but for the digits of the two times. */
struct head {
    window bits, mask;
    size_t length;
};

static const struct head no_head = {.bits = 1, .mask = 0};

/* A type, boiled down, since the flusher goes through every event. */
struct plan {
    uint64_t type_id;
    const struct jfrc_type *type;
    const uint8_t *steps;
    size_t keyed_count; /* no field from here on can hold a key */
    bool is_usual;      /* it starts with a time, a duration, a thread and a stack */
    bool is_flat;       /* those before are varints, but for a string at their end */
    struct head head;   /* of its last event, if it is usual and flat */
};

/* Which keys of a run have been visited. Most pools number theirs in order, so few groups cover them all. */
struct seen_group {
    jfrc_ref first;
    uint64_t bits;
};

struct jfrc_scanner {
    jfrc_ref_visitor *visit;
    void *context;
    const struct jfrc_schema *schema;
    struct plan *plans; /* by the type's index, and then all their steps */
    struct plan *recent_plans[RECENT_PLAN_COUNT];
    struct seen_group seen[1 << SEEN_BITS];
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
    if (field->is_pooled)
        return (uint8_t)jfrc_pool_of_type(field->type->name); /* which is SKIP_VARINT for a frame type */
    return by_kind[field->type->kind] ? by_kind[field->type->kind] : SKIP_VARINT;
}

static const uint8_t usual_steps[] = {SKIP_VARINT, SKIP_VARINT, JFRC_THREADS, JFRC_STACKS};

static struct plan make_plan(const struct jfrc_type *type, uint8_t *steps, bool pools_strings)
{
    struct plan plan = {type->id, type, steps, 0, false, true, no_head};
    for (size_t i = 0; i < type->field_count; i++) {
        uint8_t step = step_for(&type->fields[i]);
        if (step < SKIP_VARINT || step == READ_STRUCT || (step == READ_STRING && pools_strings))
            plan.keyed_count = i + 1;
        steps[i] = type->fields[i].is_array ? step | IS_ARRAY : step;
    }
    for (size_t i = 0; i < plan.keyed_count; i++)
        plan.is_flat &= steps[i] <= SKIP_VARINT || (steps[i] == READ_STRING && i + 1 == plan.keyed_count);
    plan.is_usual =
        plan.keyed_count >= sizeof usual_steps && memcmp(steps, usual_steps, sizeof usual_steps) == 0;
    return plan;
}

void jfrc_scanner_set_schema(struct jfrc_scanner *scanner, const struct jfrc_schema *schema,
                             bool pools_strings)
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
        scanner->plans[i] = make_plan(&schema->types[i], steps, pools_strings);
}

void jfrc_scanner_forget(struct jfrc_scanner *scanner)
{
    memset(scanner->seen, 0, sizeof scanner->seen);
    for (size_t i = 0; scanner->schema && i < scanner->schema->type_count; i++)
        scanner->plans[i].head = no_head;
}

static inline void meet(struct jfrc_scanner *scanner, enum jfrc_pool_id pool, uint64_t key)
{
    if (key == 0)
        return;
    uint64_t group = key / KEYS_PER_GROUP, bit = UINT64_C(1) << key % KEYS_PER_GROUP;
    uint64_t hash = (group + ((uint64_t)pool << 20)) * UINT64_C(0x9e3779b97f4a7c15);
    struct seen_group *seen = &scanner->seen[hash >> (64 - SEEN_BITS)];
    jfrc_ref first = jfrc_ref_of(pool, group * KEYS_PER_GROUP);
    if (seen->first != first)
        *seen = (struct seen_group){first, 0};
    if (!(seen->bits & bit)) {
        seen->bits |= bit;
        scanner->visit(scanner->context, jfrc_ref_of(pool, key));
    }
}

static void scan_fields(struct jfrc_scanner *scanner, const struct plan *plan, size_t count,
                        struct jfrc_cursor *at, int depth);

static void scan_value(struct jfrc_scanner *scanner, const struct jfrc_type *type, uint8_t step,
                       struct jfrc_cursor *at, int depth)
{
    if (step < SKIP_VARINT)
        meet(scanner, step, jfrc_cursor_varint(at));
    else if (step == SKIP_VARINT)
        jfrc_cursor_skip_varint(at);
    else if (step == READ_STRING)
        meet(scanner, JFRC_STRINGS, jfrc_cursor_skip_string(at));
    else if (step != READ_STRUCT)
        jfrc_cursor_take(at, step == SKIP_BYTE ? 1 : step == SKIP_FLOAT ? sizeof(float) : sizeof(double));
    else if (depth < MAX_NESTING)
        scan_fields(scanner, &scanner->plans[type->index], type->field_count, at, depth + 1);
    else
        jfrc_cursor_fail(at);
}

static void scan_fields(struct jfrc_scanner *scanner, const struct plan *plan, size_t count,
                        struct jfrc_cursor *at, int depth)
{
    for (size_t i = 0; i < count; i++) {
        uint8_t step = plan->steps[i];
        for (size_t left = step & IS_ARRAY ? jfrc_cursor_count(at) : 1; left > 0 && !at->failed; left--)
            scan_value(scanner, plan->type->fields[i].type, step & (IS_ARRAY - 1), at, depth);
    }
}

/* These three check no bounds: JFRC_VARINT_MAX_BYTES must be readable. */
static inline uint64_t read_word(const uint8_t *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return le64toh(word);
}

static inline const uint8_t *skip_number(const uint8_t *at)
{
    if (*at < 0x80)
        return at + 1;
    uint64_t last_bytes = ~read_word(at) & UINT64_C(0x8080808080808080);
    return at + (last_bytes ? (unsigned)__builtin_ctzll(last_bytes) / 8 + 1 : JFRC_VARINT_MAX_BYTES);
}

static inline uint64_t read_number(const uint8_t **at)
{
    struct jfrc_cursor number = {.at = *at, .end = *at + JFRC_VARINT_MAX_BYTES};
    uint64_t value = **at < 0x80 ? *number.at++ : jfrc_cursor_varint(&number);
    *at = number.at;
    return value;
}

static inline window read_window(const uint8_t *at)
{
    return (window)read_word(at + sizeof(uint64_t)) << 64 | read_word(at);
}

static inline window ones(ptrdiff_t bytes)
{
    return ((window)1 << 8 * bytes) - 1;
}

/* Visits the keys in the head at `start`. The next that matches it has the same ones. */
static inline struct head scan_head(struct jfrc_scanner *scanner, const uint8_t *start)
{
    const uint8_t *times = skip_number(start), *keys = skip_number(skip_number(times)), *end = keys;
    meet(scanner, JFRC_THREADS, read_number(&end));
    meet(scanner, JFRC_STACKS, read_number(&end));
    struct head head = no_head;
    head.length = (size_t)(end - start);
    if (head.length < sizeof(window)) {
        const window digits = ~(window)0 / 0xff * 0x7f;
        head.mask = ones(end - start) ^ ((ones(keys - start) ^ ones(times - start)) & digits);
        head.bits = read_window(start) & head.mask;
    }
    return head;
}

/* If the event is malformed, this reads keys out of the next. */
static inline void scan_flat(struct jfrc_scanner *scanner, const uint8_t *step, const uint8_t *end,
                             const uint8_t *at)
{
    for (; step < end; step++) {
        if (*step == SKIP_VARINT)
            at = skip_number(at);
        else if (*step < SKIP_VARINT)
            meet(scanner, *step, read_number(&at));
        else if (*at++ == JFRC_STRING_POOLED)
            meet(scanner, JFRC_STRINGS, read_number(&at));
    }
}

static inline struct plan *find_plan(struct jfrc_scanner *scanner, uint64_t type_id)
{
    struct plan **recent = &scanner->recent_plans[type_id % RECENT_PLAN_COUNT];
    if (!*recent || (*recent)->type_id != type_id) {
        const struct jfrc_type *type = scanner->schema ? jfrc_schema_find_id(scanner->schema, type_id) : NULL;
        *recent = type ? &scanner->plans[type->index] : NULL;
    }
    return *recent;
}

/* The most that scan_run() reads from the start of an event. */
static inline size_t reach_of(const struct plan *plan)
{
    return (3 + plan->keyed_count) * JFRC_VARINT_MAX_BYTES + 1;
}

static inline bool has_head(const struct head *head, const uint8_t *type_at, const uint8_t *event_end)
{
    return (read_window(type_at) & head->mask) == head->bits && type_at + head->length <= event_end;
}

/*
 * A busy thread writes a few types over and over. Scans the events of flat types from `next` on, of which the
 * first has this plan, as far as that needs no check of bounds. Returns where they end.
 */
__attribute__((noinline)) static const uint8_t *scan_run(struct jfrc_scanner *scanner, struct plan *plan,
                                                         const uint8_t *next, const uint8_t *end)
{
    while ((size_t)(end - next) > reach_of(plan)) {
        __builtin_prefetch(next + LOOK_AHEAD_BYTES); /* another core wrote it */
        const uint8_t *type_at = next;
        uint64_t size = read_number(&type_at);
        if (size > (size_t)(end - next))
            break;
        const uint8_t *fields = type_at + plan->head.length;
        if (!has_head(&plan->head, type_at, next + size)) {
            fields = type_at;
            uint64_t type_id = read_number(&fields);
            if (type_id <= JFRC_TYPE_CHECKPOINT || !(plan = find_plan(scanner, type_id)) || !plan->is_flat ||
                (size_t)(end - next) <= reach_of(plan) || next + size < fields)
                break;
            if (plan->is_usual && !has_head(&plan->head, type_at, next + size))
                plan->head = scan_head(scanner, type_at);
            if (plan->is_usual)
                fields = type_at + plan->head.length;
        }
        scan_flat(scanner, plan->steps + (plan->is_usual ? sizeof usual_steps : 0),
                  plan->steps + plan->keyed_count, fields);
        next += size;
    }
    return next;
}

/* Returns the size of the record, or of a run of them, or 0 if it is not whole. */
static inline size_t scan_record(struct jfrc_scanner *scanner, const uint8_t *start, size_t left,
                                 bool *has_unknown_type)
{
    struct jfrc_cursor head = {.at = start, .end = start + left};
    bool has_slack = left >= 2 * JFRC_VARINT_MAX_BYTES;
    uint64_t size = has_slack ? read_number(&head.at) : jfrc_cursor_varint(&head);
    uint64_t type_id = has_slack ? read_number(&head.at) : jfrc_cursor_varint(&head);
    if (head.failed || size > left || size < (size_t)(head.at - start))
        return 0;
    if (type_id == JFRC_TYPE_METADATA || type_id == JFRC_TYPE_CHECKPOINT)
        return size;

    struct plan *plan = find_plan(scanner, type_id);
    if (!plan)
        *has_unknown_type = true;
    else if (plan->is_flat && left > reach_of(plan))
        return (size_t)(scan_run(scanner, plan, start, head.end) - start);
    else
        scan_fields(scanner, plan, plan->keyed_count,
                    &(struct jfrc_cursor){.at = head.at, .end = start + size}, 0);
    return size;
}

struct jfrc_scan_result jfrc_scan(struct jfrc_scanner *scanner, const uint8_t *records, size_t size)
{
    struct jfrc_scan_result result = {0};
    for (size_t done = 1; done > 0 && result.whole_bytes < size; result.whole_bytes += done)
        done = scan_record(scanner, records + result.whole_bytes, size - result.whole_bytes,
                           &result.has_unknown_type);
    return result;
}

struct jfrc_scan_result jfrc_scan_uniform(struct jfrc_scanner *scanner, const uint8_t *events, size_t size)
{
    uint64_t first_bytes = jfrc_cursor_varint(&(struct jfrc_cursor){.at = events, .end = events + size});
    struct jfrc_scan_result result = jfrc_scan(scanner, events, first_bytes < size ? first_bytes : size);
    if (result.whole_bytes > 0)
        result.whole_bytes = size;
    return result;
}
