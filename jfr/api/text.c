/* What the library does with text, for those who print or rewrite recordings. */
#include "jfr/archive/secrets.h"
#include "jfr/format/utf8.h"
#include "jfrcore_reader.h"

char *jfrc_mask_secrets(const char *key, const char *text)
{
    return jfrc_secrets_mask_value(key, text);
}

uint32_t jfrc_text_next(const char **at, const char *end)
{
    const uint8_t *next = (const uint8_t *)*at;
    uint32_t point = jfrc_utf8_next(&next, (const uint8_t *)end);
    *at = (const char *)next;
    return point == JFRC_UTF8_MALFORMED ? JFRC_UTF8_REPLACEMENT : point;
}
