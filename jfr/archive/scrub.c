#include "jfr/archive/scrub.h"

#include <stdlib.h>
#include <string.h>

#include "jfr/archive/secrets.h"
#include "jfr/reader/skip.h"
#include "jfr/reader/value.h"

/* Every text of these types is searched, but for the key. Writers differ in packages, so names are simple. */
static const struct rule {
    const char *type;
    const char *key_field; /* if it names a secret, the values are masked whole */
} rules[] = {
    {"InitialSystemProperty", "key"},
    {"InitialEnvironmentVariable", "key"},
    {"InitialSecurityProperty", "key"},
    {"SecurityPropertyModification", "key"},
    {"StringFlag", "name"},
    {"StringFlagChanged", "name"},
    {"ActiveSetting", "name"},
    {"ProfilerSetting", "name"},
    {"JVMInformation", ""},
    {"JavaAgent", ""},
    {"NativeAgent", ""},
    {"ProcessStart", ""},
    {"SystemProcess", ""},
};

const char *jfrc_scrub_key_field(const struct jfrc_type *type)
{
    const char *dot = strrchr(type->name, '.');
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++) {
        if (strcmp(dot ? dot + 1 : type->name, rules[i].type) == 0)
            return rules[i].key_field;
    }
    return NULL;
}

const char *jfrc_scrub_key_of_field(const struct jfrc_type *type, const char *key,
                                    const struct jfrc_field *field)
{
    if (!key || !strcasestr(field->name, "value"))
        return "";
    return strstr(type->name, "Environment") ? jfrc_secrets_key_of_variable(key) : key;
}

/* A zero byte would hide the rest from the search. NULL if memory is short. */
static char *copy_text(struct jfrc_value value)
{
    size_t length;
    const char *text = jfrc_value_string(value, &length);
    char *copy = calloc(length + 1, 1);
    for (size_t i = 0; copy && i < length; i++)
        copy[i] = (char)(text[i] ? text[i] : ' ');
    return copy;
}

/* False if the text has no secret. A field that can only hold a key gets the null one. */
static bool put_masked(struct jfrc_bytes *out, jfrc_mask_fn *mask, const char *key, struct jfrc_value value)
{
    char *text = copy_text(value);
    char *masked = text ? mask(key, text) : NULL;
    bool is_changed = !masked || strcmp(text, masked) != 0;
    if (!masked)
        out->failed = true;
    else if (is_changed && (value.field->is_pooled || value.field->type->kind != JFRC_KIND_STRING))
        jfrc_bytes_put_byte(out, 0);
    else if (is_changed)
        jfrc_bytes_put_utf8(out, masked, strlen(masked));
    free(text);
    free(masked);
    return is_changed;
}

bool jfrc_scrub_put_fields(struct jfrc_bytes *out, struct jfrc_value event, jfrc_mask_fn *mask)
{
    const char *key_field = jfrc_scrub_key_field(event.type);
    if (!key_field)
        return false;
    char *key = copy_text(jfrc_value_field(event, key_field));
    out->failed |= !key;

    struct jfrc_cursor cursor = {.at = event.opaque[JFRC_VALUE_BYTES], .end = jfrc_value_chunk(&event)->end};
    struct jfrc_members members = jfrc_value_members(event);
    for (struct jfrc_value member; key && jfrc_members_next(&members, &member);) {
        const uint8_t *start = cursor.at;
        jfrc_skip_field(&cursor, member.field);

        if (member.kind != JFRC_KIND_STRING || strcmp(member.field->name, key_field) == 0 ||
            !put_masked(out, mask, jfrc_scrub_key_of_field(event.type, key, member.field), member))
            jfrc_bytes_put(out, start, (size_t)(cursor.at - start));
    }
    free(key);
    return true;
}
