#include "sql/tables/catalog.h"

#include <stdlib.h>
#include <strings.h>

#include "support/filter.h"
#include "support/message.h"

enum {
    MAX_DEPTH = 32,
    MAX_TABLE_COLUMNS = 10000, /* with the members of its structs */
    MAX_COLUMNS = 1000000,
};

struct merge {
    struct catalog *catalog;
    const struct jfrc_type *path[MAX_DEPTH]; /* the event's type, and the structs that have been entered */
    size_t depth;
    size_t visits;
};

/* The search starts at `hint`, since most chunks have the fields in the same order. */
static struct column *member_for(struct merge *merge, struct column *parent, const struct jfrc_field *field,
                                 size_t hint)
{
    for (size_t i = 0; i < parent->member_count; i++) {
        struct column *member = &parent->members[(hint + i) % parent->member_count];
        if (strcmp(member->field, jfrc_field_name(field)) == 0 && column_accepts(member, field, false))
            return member;
    }
    if (++merge->catalog->column_count > MAX_COLUMNS)
        die("the event types have more than %d fields in all", MAX_COLUMNS);
    return add_member(parent, jfrc_field_name(field), shape_of(field, false));
}

static void merge_field(struct merge *merge, struct column *column, const struct jfrc_field *field,
                        bool is_element);

/* A struct that contains itself, as a thread group does, is not entered again and so stays empty. */
static void merge_struct(struct merge *merge, struct column *column, const struct jfrc_type *type)
{
    for (size_t i = 0; i < merge->depth; i++) {
        if (merge->path[i] == type)
            return;
    }
    if (merge->depth == MAX_DEPTH)
        die("the fields of %s are nested more than %d deep", jfrc_type_name(merge->path[0]), MAX_DEPTH);
    merge->path[merge->depth++] = type;
    const struct jfrc_field *field;
    for (size_t i = 0; (field = jfrc_type_field(type, i)); i++) {
        if (++merge->visits > MAX_TABLE_COLUMNS)
            die("%s has more than %d fields, nested ones included", jfrc_type_name(merge->path[0]),
                MAX_TABLE_COLUMNS);
        merge_field(merge, member_for(merge, column, field, i), field, false);
    }
    merge->depth--;
}

static void merge_field(struct merge *merge, struct column *column, const struct jfrc_field *field,
                        bool is_element)
{
    enum shape shape = shape_of(field, is_element);
    column->shape = column->stored = join_shapes(column->shape, shape);
    if (shape == SHAPE_STRUCT) {
        merge_struct(merge, column, jfrc_field_type(field));
    } else if (shape == SHAPE_LIST || shape == SHAPE_STACK) {
        const struct jfrc_field *array = shape == SHAPE_LIST ? field : frames_of(jfrc_field_type(field));
        if (shape == SHAPE_STACK && shape_of(array, true) != SHAPE_STRUCT)
            return;
        if (column->member_count == 0)
            add_member(column, "", shape_of(array, true));
        merge_field(merge, column->members, array, true);
    }
}

struct event_table *catalog_get(const struct catalog *catalog, const char *name)
{
    const struct tally_entry *entry = tally_find(&catalog->names, name, strlen(name));
    return entry ? catalog->tables[entry->index] : NULL;
}

static struct event_table *table_named(struct catalog *catalog, const char *name)
{
    const struct tally_entry *entry = tally_get_text(&catalog->names, name);
    if (entry->index == catalog->table_count) {
        catalog->tables = allocated(reallocarray(catalog->tables, ++catalog->table_count, sizeof(void *)));
        struct event_table *table = catalog->tables[entry->index] = allocated(malloc(sizeof *table));
        *table =
            (struct event_table){.name = entry->key, .index = entry->index, .row = {.shape = SHAPE_STRUCT}};
    }
    return catalog->tables[entry->index];
}

static char *label_of(const struct jfrc_type *type)
{
    const struct jfrc_annotation *annotation;
    for (size_t i = 0; (annotation = jfrc_type_annotation(type, i)); i++) {
        const char *text = jfrc_annotation_value(annotation, "value", 0);
        if (text && strcmp(jfrc_type_name(jfrc_annotation_type(annotation)), "jdk.jfr.Label") == 0)
            return allocated(strdup(text));
    }
    return NULL;
}

static void merge_common_fields(struct catalog *catalog, const struct jfrc_type *type)
{
    static const char *const common[] = {"startTime", "duration", "eventThread", "sampledThread",
                                         "stackTrace"};
    struct merge merge = {.catalog = catalog, .path = {type}, .depth = 1};
    const struct jfrc_field *field;
    for (size_t i = 0; (field = jfrc_type_field(type, i)); i++) {
        for (size_t name = 0; name < sizeof common / sizeof *common; name++) {
            if (strcmp(jfrc_field_name(field), common[name]) == 0)
                merge_field(&merge, member_for(&merge, &catalog->all_events.row, field, i), field, false);
        }
    }
}

void catalog_add(struct catalog *catalog, struct jfrc_chunk *chunk, const struct selection *selection)
{
    if (catalog->all_events.row.member_count == 0) { /* so that these have their names whatever else comes */
        add_member(&catalog->all_events.row, "startTime", SHAPE_INSTANT);
        add_member(&catalog->all_events.row, "duration", SHAPE_SPAN);
    }
    const struct jfrc_type *type;
    for (size_t i = 0; (type = jfrc_chunk_type(chunk, i)); i++) {
        if (!jfrc_type_is_event(type))
            continue;
        struct event_table *table = table_named(catalog, jfrc_type_name(type));
        table->is_selected = table->is_selected || selection_wants_type(selection, type);
        if (!table->label)
            table->label = label_of(type);
        merge_struct(&(struct merge){.catalog = catalog}, &table->row, type);
        merge_common_fields(catalog, type);
    }
}

/* `word` is NAME:SHAPE. */
static void expect_column(struct column *row, char *word)
{
    static const char *const shapes[] = {
        [SHAPE_BOOLEAN] = "boolean", [SHAPE_INTEGER] = "integer", [SHAPE_DOUBLE] = "double",
        [SHAPE_TEXT] = "text",       [SHAPE_INSTANT] = "instant", [SHAPE_SPAN] = "span",
        [SHAPE_STRUCT] = "thread",   [SHAPE_STACK] = "stack",
    };
    const char *name = strsep(&word, ":");
    for (size_t i = 0; i < row->member_count; i++) {
        if (strcmp(row->members[i].field, name) == 0)
            return;
    }
    enum shape shape = SHAPE_NONE;
    while (!shapes[shape] || strcmp(shapes[shape], word) != 0)
        shape++;
    struct column *column = add_member(row, name, shape);
    if (shape == SHAPE_STACK) {
        add_member(add_member(column, "", SHAPE_STRUCT), "method", SHAPE_TEXT);
    } else if (shape == SHAPE_STRUCT) {
        add_member(column, "osName", SHAPE_TEXT);
        add_member(column, "javaName", SHAPE_TEXT);
        add_member(column, "javaThreadId", SHAPE_INTEGER);
    }
}

/* Oracle's JDK 9 and 10 have the types of "jdk" in "com.oracle.jdk". */
static struct event_table *get_by_either_name(const struct catalog *catalog, const char *name)
{
    struct buffer old_name = {0};
    put_format(&old_name, "com.oracle.%s", name);
    struct event_table *table = catalog_get(catalog, name);
    table = table ? table : catalog_get(catalog, buffer_text(&old_name));
    buffer_free(&old_name);
    return table;
}

void catalog_expect(struct catalog *catalog, const char *list)
{
    char *copy = allocated(strdup(list));
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
        if (line[0] == '#' || line[0] == '\0')
            continue;
        bool only_adds_fields = line[0] == '+';
        const char *name = strsep(&line, " ") + only_adds_fields;
        struct event_table *table = get_by_either_name(catalog, name);
        if (!table && only_adds_fields)
            continue;
        struct column *row = &(table ? table : table_named(catalog, name))->row;
        expect_column(row, (char[]){"startTime:instant"});
        for (char *word; (word = strsep(&line, " "));)
            expect_column(row, word);
    }
    free(copy);
}

static void finish_table(const struct catalog *catalog, struct event_table *table)
{
    struct column *row = &table->row;
    if (table == &catalog->all_events)
        add_derived(row, "eventType", "", FROM_TYPE_NAME, SHAPE_TEXT);
    else if (table == get_by_either_name(catalog, "jdk.ActiveSetting"))
        add_derived(row, "eventType", "id", FROM_TYPE_ID, SHAPE_TEXT);
    finish_row(row, catalog->is_for_export);
}

void catalog_finish(struct catalog *catalog)
{
    catalog->all_events.name = "events";
    catalog->all_events.index = ALL_EVENTS;
    catalog->all_events.row.shape = SHAPE_STRUCT;
    finish_table(catalog, &catalog->all_events);
    for (size_t i = 0; i < catalog->table_count; i++)
        finish_table(catalog, catalog->tables[i]);
}

const struct event_table *catalog_find(const struct catalog *catalog, const char *name)
{
    const struct event_table *found = get_by_either_name(catalog, name);
    if (found || strcasecmp(name, catalog->all_events.name) == 0)
        return found ? found : &catalog->all_events;
    for (size_t i = 0; i < catalog->table_count; i++) {
        const struct event_table *table = catalog->tables[i];
        if (strcasecmp(table->name, name) != 0 && strcasecmp(simple_name(table->name), name) != 0)
            continue;
        if (found)
            return NULL;
        found = table;
    }
    return found;
}

void catalog_free(struct catalog *catalog)
{
    for (size_t i = 0; i < catalog->table_count; i++) {
        free_column(&catalog->tables[i]->row);
        free(catalog->tables[i]->label);
        free(catalog->tables[i]);
    }
    free_column(&catalog->all_events.row);
    free(catalog->tables);
    tally_free(&catalog->names);
}
