#include "jfr/runtime/definition.h"

#include <stdlib.h>
#include <string.h>

#include "jfr/format/sized.h"
#include "jfr/format/utf8.h"
#include "jfr/runtime/descriptor.h"
#include "jfr/runtime/value_types.h"

/* The length of the identifier that `text` starts with. */
static size_t identifier_bytes(const char *text)
{
    static const char allowed[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_$";
    return text[0] >= '0' && text[0] <= '9' ? 0 : strspn(text, allowed);
}

static bool is_text(const char *text)
{
    return !text ||
           (strlen(text) <= JFRC_MAX_DEFINITION_TEXT_BYTES && jfrc_utf8_is_valid(text, strlen(text)));
}

static bool is_name(const char *name, bool allows_dots)
{
    size_t length = name && is_text(name) ? identifier_bytes(name) : 0;
    return length > 0 &&
           (name[length] == '\0' || (allows_dots && name[length] == '.' && is_name(name + length + 1, true)));
}

static const char *find_field_fault(const struct jfrc_event_def *def, size_t index, bool is_own)
{
    const struct jfrc_field_def *field = &def->fields[index];
    if (!is_name(field->name, false))
        return "a field's name is not an identifier";
    if (!jfrc_value_info(field->type) || (field->type == JFRC_VALUE_THREAD && !is_own))
        return "a field's type is not a jfrc_value_type";
    if (!is_text(field->label) || !is_text(def->field_details[index].description))
        return "a field's label or description is not UTF-8, or is too long";
    bool is_taken = jfrc_descriptor_has_common_field(field->name);
    for (size_t i = 0; i < index; i++)
        is_taken |= strcmp(def->fields[i].name, field->name) == 0;
    return is_taken ? "two fields have one name, or one has that of a field that all events have" : NULL;
}

static const char *find_fault(const struct jfrc_event_def *def, bool is_own)
{
    if (!is_name(def->name, true))
        return "its name is not identifiers joined by dots";
    if (jfrc_descriptor_has_builtin_type(def->name))
        return "its name is that of a built-in type";
    if (!is_text(def->label) || !is_text(def->category) || !is_text(def->description))
        return "its label, category or description is not UTF-8, or is too long";
    const char *fault = def->field_count > 0 && !def->fields ? "its fields are NULL" : NULL;
    for (size_t i = 0; i < def->field_count && !fault; i++)
        fault = find_field_fault(def, i, is_own);
    return fault;
}

const char *jfrc_definition_read(struct jfrc_definition *out, const struct jfrc_event_def *given, bool is_own)
{
    if (!jfrc_read_sized(&out->def, sizeof out->def, given))
        return "its struct_size is wrong";
    if (out->def.field_count > JFRC_MAX_EVENT_FIELDS)
        return "it has too many fields";
    const struct jfrc_field_details *first = out->def.field_details;
    for (size_t i = 0; i < out->def.field_count; i++) {
        const size_t *details = first ? (const size_t *)((const char *)first + i * first->struct_size) : NULL;
        if ((details && *details != first->struct_size) ||
            !jfrc_read_sized(&out->details[i], sizeof out->details[i], details))
            return "the struct_size of a field's details is wrong";
    }
    out->def.field_details = out->details;
    return find_fault(&out->def, is_own);
}

static bool same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

bool jfrc_definition_equals(const struct jfrc_event_def *a, const struct jfrc_event_def *b)
{
    bool same = same_text(a->label, b->label) && same_text(a->category, b->category) &&
                same_text(a->description, b->description) && a->field_count == b->field_count;
    for (size_t i = 0; same && i < a->field_count; i++)
        same = same_text(a->fields[i].name, b->fields[i].name) &&
               same_text(a->fields[i].label, b->fields[i].label) && a->fields[i].type == b->fields[i].type &&
               same_text(a->field_details[i].description, b->field_details[i].description);
    return same;
}

/* Measures `text` while `*at` is NULL, and copies it there after. */
static const char *keep(const char *text, char **at, size_t *bytes)
{
    if (!text)
        return NULL;
    *bytes += strlen(text) + 1;
    char *copy = *at;
    if (copy)
        *at = stpcpy(copy, text) + 1;
    return copy;
}

static size_t keep_texts(const struct jfrc_event_def *from, struct jfrc_event_def *to,
                         struct jfrc_field_def *fields, struct jfrc_field_details *details, char *at)
{
    size_t bytes = 0;
    *to = (struct jfrc_event_def){.struct_size = sizeof *to,
                                  .fields = fields,
                                  .field_count = from->field_count,
                                  .field_details = details};
    to->name = keep(from->name, &at, &bytes);
    to->label = keep(from->label, &at, &bytes);
    to->category = keep(from->category, &at, &bytes);
    to->description = keep(from->description, &at, &bytes);
    for (size_t i = 0; i < from->field_count; i++) {
        fields[i].name = keep(from->fields[i].name, &at, &bytes);
        fields[i].label = keep(from->fields[i].label, &at, &bytes);
        fields[i].type = from->fields[i].type;
        details[i] = (struct jfrc_field_details){sizeof details[i],
                                                 keep(from->field_details[i].description, &at, &bytes)};
    }
    return bytes;
}

/* One allocation holds it all, since the library that declared it may be unloaded. */
struct jfrc_event_type *jfrc_definition_make_type(const struct jfrc_event_def *def)
{
    struct jfrc_field_def unused[JFRC_MAX_EVENT_FIELDS];
    struct jfrc_definition scratch;
    size_t text_bytes = keep_texts(def, &scratch.def, unused, scratch.details, NULL);
    struct jfrc_event_type *type = calloc(
        1, sizeof *type + def->field_count * (sizeof unused[0] + sizeof scratch.details[0]) + text_bytes);
    if (!type)
        return NULL;
    struct jfrc_field_def *fields = (struct jfrc_field_def *)(type + 1);
    struct jfrc_field_details *details = (struct jfrc_field_details *)(fields + def->field_count);
    keep_texts(def, &type->def, fields, details, (char *)(details + def->field_count));

    /* The size, the type, and the four fields that all events have; a string's head is no longer than a
     * number. */
    type->max_fixed_bytes = JFRC_PADDED_BYTES + (5 + def->field_count) * JFRC_VARINT_MAX_BYTES;
    for (size_t i = 0; i < def->field_count; i++)
        type->encodings[i] = (uint8_t)jfrc_value_info(fields[i].type)->encoding;
    type->is_enabled = true;
    return type;
}
