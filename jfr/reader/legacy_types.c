#include "jfr/reader/legacy_types.h"

#include <stdlib.h>
#include <string.h>

#include "jfr/format/element.h"

enum {
    LOSS_ID = 2, /* of the event that says how many bytes were lost, which no metadata declares */
};

struct parser {
    struct jfrc_legacy_types *types;
    struct jfrc_cursor *cursor;
    struct jfrc_legacy_struct *structs; /* the current producer's, which refer to each other by index */
    size_t struct_count;
    uint64_t next_id;
    bool lacks_memory;
};

/* Gives NULL, and a count of 0, if memory is short. */
static void *allocate(struct parser *parser, size_t *count, size_t item_bytes)
{
    void *items = jfrc_arena_allocate(&parser->types->arena, *count, item_bytes);
    if (!items) {
        *count = 0;
        parser->lacks_memory = true;
        jfrc_cursor_fail(parser->cursor);
    }
    return items;
}

static const char *read_text(struct parser *parser)
{
    size_t length = (size_t)jfrc_legacy_number(parser->cursor, 2);
    const uint8_t *bytes = jfrc_cursor_take(parser->cursor, length);
    char *copy = parser->cursor->failed ? NULL : allocate(parser, &(size_t){length + 1}, 1);
    return copy ? memcpy(copy, bytes, length) : "";
}

static struct jfrc_legacy_struct *struct_at(struct parser *parser, uint64_t index)
{
    if (index < parser->struct_count)
        return &parser->structs[index];
    jfrc_cursor_fail(parser->cursor);
    return NULL;
}

static void read_field(struct parser *parser, struct jfrc_legacy_field *field)
{
    struct jfrc_cursor *cursor = parser->cursor;
    field->name = read_text(parser);
    field->label = read_text(parser);
    read_text(parser);        /* a description */
    jfrc_cursor_byte(cursor); /* whether work passes between threads */
    uint64_t encoding = jfrc_cursor_byte(cursor);
    field->content = (uint32_t)jfrc_legacy_number(cursor, 4);
    uint64_t inner = jfrc_legacy_number(cursor, 4);
    jfrc_cursor_take(cursor, 4);
    field->is_array = encoding == JFRC_LEGACY_ARRAY || encoding == JFRC_LEGACY_STRUCT_ARRAY;
    if (encoding == JFRC_LEGACY_STRUCT || encoding == JFRC_LEGACY_STRUCT_ARRAY) {
        struct jfrc_legacy_struct *members = struct_at(parser, inner);
        if (members && !members->use)
            members->use = field->name;
        field->encoding = JFRC_LEGACY_STRUCT;
        field->members = members;
        return;
    }
    encoding = field->is_array ? inner : encoding;
    if (encoding < JFRC_LEGACY_ARRAY)
        field->encoding = (enum jfrc_legacy_encoding)encoding;
    else
        jfrc_cursor_fail(cursor);
}

static void read_structs(struct parser *parser)
{
    parser->struct_count = jfrc_legacy_count(parser->cursor);
    parser->structs = allocate(parser, &parser->struct_count, sizeof *parser->structs);
    for (size_t i = 0; i < parser->struct_count && !parser->cursor->failed; i++) {
        struct jfrc_legacy_struct *own = &parser->structs[i];
        own->new_id = parser->next_id++;
        own->field_count = jfrc_legacy_count(parser->cursor);
        own->fields = allocate(parser, &own->field_count, sizeof *own->fields);
        for (size_t j = 0; j < own->field_count && !parser->cursor->failed; j++)
            read_field(parser, &own->fields[j]);
        jfrc_bytes_put(&parser->types->structs, &own, sizeof(struct jfrc_legacy_struct *));
    }
}

static void add_event(struct parser *parser, struct jfrc_legacy_event event, bool has_thread, bool has_stack)
{
    struct jfrc_legacy_field *keys = event.keys.fields = allocate(parser, &(size_t){2}, sizeof *keys);
    if (keys && has_thread)
        keys[event.keys.field_count++] = (struct jfrc_legacy_field){
            "eventThread", "Event Thread", JFRC_LEGACY_U4, .content = JFRC_LEGACY_OS_THREAD};
    if (keys && has_stack)
        keys[event.keys.field_count++] = (struct jfrc_legacy_field){
            "stackTrace", "Stack Trace", JFRC_LEGACY_U8, .content = JFRC_LEGACY_STACK_TRACE};
    event.new_id = parser->next_id++;
    jfrc_bytes_put(&parser->types->events, &event, sizeof event);
}

static void read_event(struct parser *parser)
{
    struct jfrc_cursor *cursor = parser->cursor;
    struct jfrc_legacy_event event = {.id = (uint32_t)jfrc_legacy_number(cursor, 4)};
    event.label = read_text(parser);
    event.description = read_text(parser);
    event.path = read_text(parser);
    event.has_duration = jfrc_cursor_byte(cursor);
    bool has_thread = jfrc_cursor_byte(cursor);
    bool has_stack = jfrc_cursor_byte(cursor);
    jfrc_cursor_byte(cursor); /* whether it is periodic */
    event.value = struct_at(parser, jfrc_legacy_number(cursor, 4));
    jfrc_cursor_take(cursor, 4);
    add_event(parser, event, has_thread, has_stack);
}

static void read_pool(struct parser *parser)
{
    struct jfrc_cursor *cursor = parser->cursor;
    struct jfrc_legacy_pool pool = {(uint32_t)jfrc_legacy_number(cursor, 4), .new_id = parser->next_id++};
    pool.name = read_text(parser);
    read_text(parser); /* a description */
    pool.key = (enum jfrc_legacy_encoding)jfrc_cursor_byte(cursor);
    pool.value = struct_at(parser, jfrc_legacy_number(cursor, 4));
    if (!jfrc_legacy_is_integer(pool.key))
        jfrc_cursor_fail(cursor);
    jfrc_bytes_put(&parser->types->pools, &pool, sizeof pool);
}

static void read_producer(struct parser *parser)
{
    struct jfrc_cursor *cursor = parser->cursor;
    jfrc_cursor_take(cursor, 4); /* its id; then its name, description and address, and its relations */
    for (int i = 0; i < 3; i++)
        read_text(parser);
    for (size_t left = jfrc_legacy_count(cursor); left > 0 && !cursor->failed; left--)
        read_text(parser);
    read_structs(parser);
    for (size_t left = jfrc_legacy_count(cursor); left > 0 && !cursor->failed; left--)
        read_event(parser);
    for (size_t left = jfrc_legacy_count(cursor); left > 0 && !cursor->failed; left--)
        read_pool(parser);
}

/* Pools and events both start with their id. */
static int compare_ids(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

static void *find(const struct jfrc_bytes *list, size_t item_bytes, uint32_t id)
{
    return list->data ? bsearch(&id, list->data, list->size / item_bytes, item_bytes, compare_ids) : NULL;
}

const struct jfrc_legacy_pool *jfrc_legacy_find_pool(const struct jfrc_legacy_types *types, uint32_t id)
{
    return find(&types->pools, sizeof(struct jfrc_legacy_pool), id);
}

const struct jfrc_legacy_event *jfrc_legacy_find_event(const struct jfrc_legacy_types *types, uint32_t id)
{
    return find(&types->events, sizeof(struct jfrc_legacy_event), id);
}

/* False if a field holds a struct without fields, which would take no bytes. */
static bool link_fields(const struct jfrc_legacy_types *types, struct jfrc_legacy_struct *owner)
{
    for (struct jfrc_legacy_field *field = owner->fields; field < owner->fields + owner->field_count;
         field++) {
        if (field->members && field->members->field_count == 0)
            return false;
        if (jfrc_legacy_is_integer(field->encoding) && field->content > JFRC_LEGACY_ADDRESS)
            field->pool = jfrc_legacy_find_pool(types, field->content);
    }
    return true;
}

static bool link_types(struct jfrc_legacy_types *types)
{
    struct jfrc_legacy_event *events = (void *)types->events.data;
    size_t event_count = types->events.size / sizeof *events;
    if (events)
        qsort(events, event_count, sizeof *events, compare_ids);
    if (types->pools.data)
        qsort(types->pools.data, types->pools.size / sizeof(struct jfrc_legacy_pool),
              sizeof(struct jfrc_legacy_pool), compare_ids);
    const struct jfrc_legacy_pool *os_threads = jfrc_legacy_find_pool(types, JFRC_LEGACY_OS_THREAD);
    struct jfrc_legacy_pool *java_threads =
        find(&types->pools, sizeof *java_threads, JFRC_LEGACY_JAVA_THREAD);
    if (os_threads && java_threads)
        java_threads->new_id = os_threads->new_id;
    /* A thread of the system is its name. */
    bool is_good = os_threads
                       ? os_threads->value->field_count == 1 && !os_threads->value->fields[0].is_array &&
                             os_threads->value->fields[0].encoding == JFRC_LEGACY_UTF8
                       : !java_threads;
    struct jfrc_legacy_struct **structs = (void *)types->structs.data;
    for (size_t i = 0; i < types->structs.size / sizeof(struct jfrc_legacy_struct *); i++)
        is_good &= link_fields(types, structs[i]);
    for (size_t i = 0; events && i < event_count; i++)
        link_fields(types, &events[i].keys);
    return is_good;
}

enum jfrc_status jfrc_legacy_types_parse(struct jfrc_legacy_types *types, struct jfrc_cursor *cursor)
{
    static struct jfrc_legacy_field amount = {"amount", "Amount", JFRC_LEGACY_U4,
                                              .content = JFRC_LEGACY_BYTES};
    static const struct jfrc_legacy_struct loss = {.fields = &amount, .field_count = 1};
    if (jfrc_cursor_left(cursor) > JFRC_DESCRIPTOR_MAX_BYTES / 8)
        return JFRC_ERROR_LIMIT;
    struct parser parser = {types, cursor, .next_id = JFRC_LEGACY_FIRST_NEW_ID};
    add_event(
        &parser,
        (struct jfrc_legacy_event){LOSS_ID, 0, "Data Loss", "", "recordings/buffer_lost", .value = &loss},
        true, false);
    for (size_t left = jfrc_legacy_count(cursor); left > 0 && !cursor->failed; left--)
        read_producer(&parser);
    types->start_ms = jfrc_legacy_number(cursor, 8);
    types->end_ms = jfrc_legacy_number(cursor, 8);
    types->start_ticks = jfrc_legacy_number(cursor, 8);
    types->ticks_per_second = jfrc_legacy_number(cursor, 8);
    jfrc_cursor_take(cursor, 8); /* where the last checkpoint is */
    bool has_region = jfrc_cursor_left(cursor) > 0;
    if (has_region) {
        read_text(&parser); /* the locale */
        types->utc_offset_ms = (int32_t)jfrc_legacy_number(cursor, 4);
    }
    if (parser.lacks_memory || types->structs.failed || types->pools.failed || types->events.failed)
        return JFRC_ERROR_MEMORY;
    return !cursor->failed && link_types(types) ? JFRC_OK : JFRC_ERROR_FORMAT;
}

void jfrc_legacy_types_free(struct jfrc_legacy_types *types)
{
    jfrc_bytes_free(&types->structs);
    jfrc_bytes_free(&types->pools);
    jfrc_bytes_free(&types->events);
    jfrc_arena_free(&types->arena);
}
