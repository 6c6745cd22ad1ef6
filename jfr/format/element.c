#include "jfr/format/element.h"

#include <string.h>

#include "jfr/format/text.h"

struct parser {
    struct jfrc_cursor cursor;
    struct jfrc_arena *arena;
    const char **strings;
    size_t string_count;
    size_t items_left;
    enum jfrc_status status; /* why the cursor was stopped, if not for bad bytes */
};

static void stop(struct parser *parser, enum jfrc_status status)
{
    if (!parser->cursor.failed)
        parser->status = status;
    jfrc_cursor_fail(&parser->cursor);
}

/* Reads a count and makes room for that many items. On failure the count is 0. */
static void *allocate_items(struct parser *parser, size_t item_bytes, uint32_t *count)
{
    size_t wanted = jfrc_cursor_count(&parser->cursor);
    bool allowed = wanted <= parser->items_left;
    void *items = allowed ? jfrc_arena_allocate(parser->arena, wanted, item_bytes) : NULL;
    *count = items ? (uint32_t)wanted : 0;
    parser->items_left -= *count;
    if (!items)
        stop(parser, allowed ? JFRC_ERROR_MEMORY : JFRC_ERROR_LIMIT);
    return items;
}

static void read_strings(struct parser *parser)
{
    struct jfrc_bytes scratch = {0};
    uint32_t count;
    parser->strings = allocate_items(parser, sizeof *parser->strings, &count);
    while (parser->string_count < count && !parser->cursor.failed) {
        size_t length;
        uint8_t tag = jfrc_cursor_byte(&parser->cursor);
        const char *text = jfrc_text_decode(&parser->cursor, tag, &scratch, &length);
        char *copy = jfrc_arena_allocate(parser->arena, length + 1, 1);
        if (!copy || scratch.failed)
            stop(parser, JFRC_ERROR_MEMORY);
        else if (text)
            memcpy(copy, text, length);
        parser->strings[parser->string_count++] = copy;
    }
    jfrc_bytes_free(&scratch);
}

static const char *read_string_index(struct parser *parser)
{
    uint64_t index = jfrc_cursor_varint(&parser->cursor);
    if (index < parser->string_count)
        return parser->strings[index];
    stop(parser, JFRC_ERROR_FORMAT);
    return "";
}

static void read_element(struct parser *parser, struct jfrc_element *element, int depth)
{
    if (depth > JFRC_ELEMENT_MAX_DEPTH)
        stop(parser, JFRC_ERROR_LIMIT);
    element->name = read_string_index(parser);

    struct jfrc_attribute *attributes = allocate_items(parser, sizeof *attributes, &element->attribute_count);
    for (size_t i = 0; i < element->attribute_count; i++) {
        attributes[i].name = read_string_index(parser);
        attributes[i].value = read_string_index(parser);
    }
    element->attributes = attributes;

    struct jfrc_element *children = allocate_items(parser, sizeof *children, &element->child_count);
    for (size_t i = 0; i < element->child_count && !parser->cursor.failed; i++)
        read_element(parser, &children[i], depth + 1);
    element->children = children;
}

enum jfrc_status jfrc_element_parse(const uint8_t *descriptor, size_t size, struct jfrc_arena *arena,
                                    struct jfrc_element *root)
{
    if (size == 0 || size > JFRC_DESCRIPTOR_MAX_BYTES)
        return size ? JFRC_ERROR_LIMIT : JFRC_ERROR_FORMAT;
    struct parser parser = {
        .cursor = {.at = descriptor, .end = descriptor + size},
        .arena = arena,
        .items_left = JFRC_DESCRIPTOR_MAX_ITEMS,
        .status = JFRC_ERROR_FORMAT,
    };
    struct jfrc_element element;
    read_strings(&parser);
    read_element(&parser, &element, 1);
    if (parser.cursor.failed)
        return parser.status;
    *root = element;
    return JFRC_OK;
}

const char *jfrc_element_attribute(const struct jfrc_element *element, const char *name)
{
    for (size_t i = 0; i < element->attribute_count; i++) {
        if (strcmp(element->attributes[i].name, name) == 0)
            return element->attributes[i].value;
    }
    return NULL;
}

const struct jfrc_element *jfrc_element_child(const struct jfrc_element *element, const char *name)
{
    for (size_t i = 0; i < element->child_count; i++) {
        if (strcmp(element->children[i].name, name) == 0)
            return &element->children[i];
    }
    return NULL;
}
