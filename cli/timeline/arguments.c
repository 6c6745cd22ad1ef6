#include "timeline/arguments.h"

#include <math.h>

#include "select/fields.h"
#include "support/escape.h"

static void put_key(struct buffer *out, const char *name)
{
    put(out, out->data[out->size - 1] == '{' ? "" : ",");
    put_json_text(out, name);
    put_char(out, ':');
}

static void put_text_value(struct arguments *arguments, struct jfrc_value value)
{
    size_t length;
    const char *string = jfrc_value_string(value, &length);
    if (string) {
        put_char(arguments->out, '"');
        put_escaped(arguments->out, ESCAPE_SCRIPT, string, length);
        put_char(arguments->out, '"');
        return;
    }
    arguments->text.size = 0;
    put_json_text(arguments->out,
                  put_value_text(&arguments->text, value) ? buffer_text(&arguments->text) : NULL);
}

static void put_argument(struct arguments *arguments, struct jfrc_value value)
{
    struct buffer *out = arguments->out;
    const char *name = jfrc_field_name(value.field);
    if (value.kind == JFRC_KIND_NULL || strcmp(name, "startTime") == 0 || strcmp(name, "duration") == 0 ||
        strcmp(name, "eventThread") == 0 || strcmp(name, "sampledThread") == 0)
        return;
    put_key(out, name);
    bool is_stack = strcmp(name, "stackTrace") == 0;
    long double number;
    if (is_stack || value.kind == JFRC_KIND_ARRAY) {
        struct jfrc_members members =
            jfrc_value_members(is_stack ? jfrc_value_field(value, "frames") : value);
        members.left = members.left < arguments->stack_depth ? members.left : arguments->stack_depth;
        put_char(out, '[');
        for (struct jfrc_value member; jfrc_members_next(&members, &member);) {
            put_text_value(arguments, member);
            put(out, members.left ? "," : "");
        }
        put_char(out, ']');
    } else if ((!field_is_number(value.field) && value.kind != JFRC_KIND_BOOLEAN) ||
               jfrc_field_flags(value.field) & (JFRC_FIELD_IS_TIMESPAN | JFRC_FIELD_IS_TIMESTAMP)) {
        put_text_value(arguments, value);
    } else if (value.kind != JFRC_KIND_BOOLEAN && (!value_number(value, &number) || !isfinite(number))) {
        put(out, "null");
    } else {
        put_value_text(out, value);
    }
}

void put_arguments(struct arguments *arguments, struct jfrc_value event, const char *group)
{
    put(arguments->out, ",\"args\":{");
    if (group) {
        put_key(arguments->out, "(group)");
        put_json_text(arguments->out, group);
    }
    struct jfrc_members members = jfrc_value_members(event);
    for (struct jfrc_value member; jfrc_members_next(&members, &member);)
        put_argument(arguments, member);
    put(arguments->out, "}}");
}
