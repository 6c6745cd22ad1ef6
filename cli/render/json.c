/* The JSON of the JDK's tool, laid out as it does or with one event on a line. */
#include <math.h>

#include "render/scalars.h"

enum {
    ONE_LINE = 0, /* in place of a level of indentation */
    EVENT_LEVEL = 2,
};

static void put_value(struct printer *printer, const struct jfrc_value *value, size_t level);

static size_t deeper(size_t level)
{
    return level == ONE_LINE ? ONE_LINE : level + 1;
}

static void put_break(struct printer *printer, size_t level)
{
    if (level != ONE_LINE) {
        put_char(&printer->out, '\n');
        put_indent(printer, level);
    }
}

static void put_punctuation(struct printer *printer, char mark, size_t level)
{
    put_char(&printer->out, mark);
    if (level != ONE_LINE)
        put_char(&printer->out, ' ');
}

static void put_quoted(struct printer *printer, const char *text)
{
    put_char(&printer->out, '"');
    put_escaped(&printer->out, ESCAPE_JSON, text, strlen(text));
    put_char(&printer->out, '"');
}

/* Escaping a name costs more than most values do, so the text is kept by the name's address. */
static void put_key(struct printer *printer, const char *name, size_t level)
{
    put_break(printer, level);
    uint64_t key = (uint64_t)1 << 63 | (uintptr_t)name;
    if (printer_recall(printer, key))
        return;
    size_t start = printer->out.size;
    put_quoted(printer, name);
    put_punctuation(printer, ':', level);
    printer_remember(printer, key, start);
}

static void put_members(struct printer *printer, const struct jfrc_value *value, size_t level)
{
    bool is_struct = value->kind == JFRC_KIND_STRUCT;
    put_char(&printer->out, is_struct ? '{' : '[');
    struct jfrc_members members = printer_members(printer, value);
    for (struct jfrc_value member; printer_next(printer, &members, &member);) {
        if (is_struct)
            put_key(printer, jfrc_field_name(member.field), deeper(level));
        put_value(printer, &member, is_struct ? deeper(level) : level);
        if (members.left > 0)
            put_punctuation(printer, ',', level);
    }
    if (is_struct)
        put_break(printer, level);
    put_char(&printer->out, is_struct ? '}' : ']');
}

static void put_value(struct printer *printer, const struct jfrc_value *value, size_t level)
{
    bool is_real = value->kind == JFRC_KIND_FLOAT || value->kind == JFRC_KIND_DOUBLE;
    if (value->kind == JFRC_KIND_STRUCT || value->kind == JFRC_KIND_ARRAY) {
        struct visit visit;
        enum entry entry = printer_enter(printer, value, level, &visit);
        if (entry == ENTRY_NEW) {
            put_members(printer, value, level);
            printer_leave(printer, &visit);
        } else if (entry == ENTRY_CUT) {
            put(&printer->out, "null");
        }
    } else if (value->kind == JFRC_KIND_NULL || (is_real && !isfinite(jfrc_value_double(*value)))) {
        put(&printer->out, "null");
    } else if (is_textual(value)) {
        put_char(&printer->out, '"');
        put_scalar(printer, value, ESCAPE_JSON);
        put_char(&printer->out, '"');
    } else {
        put_scalar(printer, value, ESCAPE_JSON);
    }
}

static void put_event(struct printer *printer, const struct jfrc_value *event, size_t level)
{
    put_char(&printer->out, '{');
    put_key(printer, "type", deeper(level));
    put_quoted(printer, jfrc_type_name(event->type));
    put_punctuation(printer, ',', level);
    put_key(printer, "values", deeper(level));
    put_members(printer, event, deeper(level));
    put_break(printer, level);
    put_char(&printer->out, '}');
}

static void put_indented_event(struct printer *printer, const struct jfrc_value *event)
{
    put_event(printer, event, EVENT_LEVEL);
}

static void put_event_line(struct printer *printer, const struct jfrc_value *event)
{
    put_event(printer, event, ONE_LINE);
    put_char(&printer->out, '\n');
}

static void put_field_value(struct printer *printer, const struct jfrc_value *value)
{
    put_value(printer, value, deeper(deeper(EVENT_LEVEL)));
}

const struct print_format json_format = {
    .opening = "{\n  \"recording\": {\n    \"events\": [",
    .separator = ", ",
    .closing = "]\n  }\n}\n",
    .put_event = put_indented_event,
    .put_field_value = put_field_value,
};

const struct print_format json_lines_format = {"", "", "", put_event_line, NULL};
