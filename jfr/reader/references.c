#include "jfr/reader/references.h"

#include "jfr/reader/skip.h"

struct walk {
    struct jfrc_cursor *cursor;
    jfrc_reference_fn *visit;
    void *context;
};

static void read_key(const struct walk *walk, const struct jfrc_type *pool, const struct jfrc_type *owner,
                     const struct jfrc_field *field)
{
    struct jfrc_reference reference = {.pool = pool, .at = walk->cursor->at, .owner = owner, .field = field};
    reference.key = jfrc_cursor_varint(walk->cursor);
    walk->visit(walk->context, &reference);
}

static void walk_value(const struct walk *walk, const struct jfrc_type *type, const struct jfrc_type *owner,
                       const struct jfrc_field *holder)
{
    struct jfrc_cursor *cursor = walk->cursor;
    if (type->kind == JFRC_KIND_STRING && jfrc_cursor_left(cursor) && *cursor->at == JFRC_STRING_POOLED) {
        cursor->at++;
        read_key(walk, type, owner, holder);
        return;
    }
    if (type->kind != JFRC_KIND_STRUCT)
        jfrc_skip_value(cursor, type);
    for (size_t i = 0; i < type->field_count; i++) {
        const struct jfrc_field *field = &type->fields[i];
        if (!field->is_pooled && field->type->kind < JFRC_KIND_STRING) {
            jfrc_skip_field(cursor, field);
            continue;
        }
        for (size_t count = field->is_array ? jfrc_cursor_count(cursor) : 1; count > 0; count--) {
            if (field->is_pooled)
                read_key(walk, field->type, type, field);
            else
                walk_value(walk, field->type, type, field);
        }
    }
}

void jfrc_references_walk(struct jfrc_cursor *cursor, const struct jfrc_type *type, jfrc_reference_fn *visit,
                          void *context)
{
    walk_value(&(struct walk){cursor, visit, context}, type, type, NULL);
}
