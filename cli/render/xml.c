/* The XML of the JDK's tool. */
#include "render/numbers.h"
#include "render/scalars.h"

enum {
    EVENT_LEVEL = 2,
};

static void put_members(struct printer *printer, const struct jfrc_value *value, size_t level);

static void put_text_attribute(struct buffer *out, const char *name, const char *text)
{
    put(out, name);
    put_escaped(out, ESCAPE_XML, text, strlen(text));
    put_char(out, '"');
}

static void put_number_attribute(struct buffer *out, const char *name, size_t number)
{
    put(out, name);
    put_unsigned(out, number, 1);
    put_char(out, '"');
}

/* All between an element's name or index and its closing tag. False if it is to be a null instead. */
static bool put_content(struct printer *printer, const struct jfrc_value *value, size_t level)
{
    if (value->kind == JFRC_KIND_NULL)
        return false;
    if (value->kind != JFRC_KIND_STRUCT && value->kind != JFRC_KIND_ARRAY) {
        put_char(&printer->out, '>');
        put_scalar(printer, value, ESCAPE_XML);
        return true;
    }
    struct visit visit;
    enum entry entry = printer_enter(printer, value, level, &visit);
    if (entry == ENTRY_NEW) {
        if (value->kind == JFRC_KIND_ARRAY)
            put_number_attribute(&printer->out, " size=\"", jfrc_value_members(*value).left);
        put_members(printer, value, level);
        printer_leave(printer, &visit);
    }
    return entry != ENTRY_CUT;
}

static const char *tag_of(const struct jfrc_value *value)
{
    enum jfrc_kind kind = value->kind ? value->kind : jfrc_type_kind(jfrc_field_type(value->field));
    return kind == JFRC_KIND_ARRAY ? "array" : kind == JFRC_KIND_STRUCT ? "struct" : "value";
}

/* Ends the opening tag, and indents the closing one. */
static void put_members(struct printer *printer, const struct jfrc_value *value, size_t level)
{
    struct buffer *out = &printer->out;
    put(out, ">\n");
    struct jfrc_members members = jfrc_value_members(*value);
    printer_limit_frames(printer, value, &members);
    struct jfrc_value member;
    for (size_t index = 0; printer_next(printer, &members, &member); index++) {
        put_indent(printer, level + 1);
        put_char(out, '<');
        put(out, tag_of(&member));
        if (value->kind == JFRC_KIND_ARRAY)
            put_number_attribute(out, " index=\"", index);
        else
            put_text_attribute(out, " name=\"", jfrc_field_name(member.field));
        if (put_content(printer, &member, level + 1)) {
            put(out, "</");
            put(out, tag_of(&member));
            put(out, ">\n");
        } else {
            put(out, " xsi:nil=\"true\"/>\n");
        }
    }
    put_indent(printer, level);
}

static void put_event(struct printer *printer, const struct jfrc_value *event)
{
    put_indent(printer, EVENT_LEVEL);
    put_text_attribute(&printer->out, "<event type=\"", jfrc_type_name(event->type));
    put_members(printer, event, EVENT_LEVEL);
    put(&printer->out, "</event>\n\n");
}

static void put_field_value(struct printer *printer, const struct jfrc_value *value)
{
    put_content(printer, value, EVENT_LEVEL + 1);
}

const struct print_format xml_format = {
    .opening = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
               "<recording xmlns:xsi=\"http://www.w3.org/2001/XMLSchema-instance\">\n  <events>\n",
    .separator = "",
    .closing = "  </events>\n</recording>\n",
    .put_event = put_event,
    .put_field_value = put_field_value,
};
