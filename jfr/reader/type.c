/* The public view of a schema. */
#include <stdlib.h>
#include <string.h>

#include "jfr/reader/skip.h"

uint64_t jfrc_type_id(const struct jfrc_type *type)
{
    return type->id;
}

const char *jfrc_type_name(const struct jfrc_type *type)
{
    return type->name;
}

const char *jfrc_type_super_name(const struct jfrc_type *type)
{
    return type->super_name;
}

enum jfrc_kind jfrc_type_kind(const struct jfrc_type *type)
{
    return type->kind;
}

bool jfrc_type_is_event(const struct jfrc_type *type)
{
    return type->is_event;
}

const struct jfrc_field *jfrc_type_field(const struct jfrc_type *type, size_t index)
{
    return index < type->field_count ? &type->fields[index] : NULL;
}

const struct jfrc_annotation *jfrc_type_annotation(const struct jfrc_type *type, size_t index)
{
    return index < type->annotation_count ? &type->annotations[index] : NULL;
}

const char *jfrc_field_name(const struct jfrc_field *field)
{
    return field->name;
}

unsigned jfrc_field_flags(const struct jfrc_field *field)
{
    return field->flags;
}

const struct jfrc_annotation *jfrc_field_annotation(const struct jfrc_field *field, size_t index)
{
    return index < field->annotation_count ? &field->annotations[index] : NULL;
}

const struct jfrc_type *jfrc_field_type(const struct jfrc_field *field)
{
    const struct jfrc_type *type = field->type;
    for (int step = 0; type->is_simple && step < JFRC_VALUE_MAX_WRAPPERS; step++)
        type = type->fields[0].type;
    return type;
}

const struct jfrc_type *jfrc_annotation_type(const struct jfrc_annotation *annotation)
{
    return annotation->type;
}

/* The items of an array are the attributes "name-0", "name-1" and so on. */
const char *jfrc_annotation_value(const struct jfrc_annotation *annotation, const char *name, size_t index)
{
    const struct jfrc_element *element = annotation->element;
    size_t length = strlen(name);
    /* Writers store the items in order, so starting at the index makes reading them all linear. */
    for (size_t i = 0; index < element->attribute_count && i < element->attribute_count; i++) {
        const struct jfrc_attribute *attribute = &element->attributes[(index + i) % element->attribute_count];
        if (strncmp(attribute->name, name, length) != 0)
            continue;
        const char *suffix = attribute->name + length;
        char *end;
        if (*suffix == '-' ? strtoull(suffix + 1, &end, 10) == index && end > suffix + 1 && !*end
                           : !*suffix && index == 0)
            return attribute->value;
    }
    return NULL;
}
