#include "jfr/import/masking.h"

#include <stdlib.h>
#include <string.h>

#include "jfr/archive/scrub.h"
#include "jfr/archive/secrets.h"
#include "jfr/format/text.h"
#include "jfr/reader/skip.h"
#include "os/macros.h"

/* For the caller to free. NULL for the null string. */
static char *copy_text(struct jfrc_cursor string, bool *failed)
{
    struct jfrc_bytes scratch = {0};
    size_t length;
    uint8_t tag = jfrc_cursor_byte(&string);
    const char *text = jfrc_text_decode(&string, tag, &scratch, &length);
    char *copy = text ? strndup(text, length) : NULL;
    *failed |= !copy && tag != JFRC_STRING_NULL;
    jfrc_bytes_free(&scratch);
    return copy;
}

void jfrc_mask_fields(const struct jfrc_type *type, struct jfrc_bytes *fields)
{
    const char *key_field = jfrc_scrub_key_field(type);
    if (!key_field || fields->failed)
        return;
    struct jfrc_bytes out = {0};
    struct jfrc_cursor in = {.at = fields->data, .end = fields->data + fields->size};
    char *key = NULL; /* it comes before the values */
    for (const struct jfrc_field *field = type->fields; field < type->fields + type->field_count; field++) {
        struct jfrc_cursor value = in;
        jfrc_skip_field(&in, field);
        value.end = in.at;
        bool is_text = field->type->kind == JFRC_KIND_STRING && !field->is_array && !field->is_pooled;
        if (is_text && strcmp(field->name, key_field) != 0) {
            const char *name = jfrc_scrub_key_of_field(type, key, field);
            char *text = copy_text(value, &out.failed), *masked = jfrc_secrets_mask_value(name, text);
            jfrc_bytes_put_utf8(&out, masked, masked ? strlen(masked) : 0);
            free(text);
            free(masked);
            continue;
        }
        if (is_text && !key)
            key = copy_text(value, &out.failed);
        jfrc_bytes_put(&out, value.at, jfrc_cursor_left(&value));
    }
    free(key);
    jfrc_bytes_free(fields);
    *fields = out;
}
