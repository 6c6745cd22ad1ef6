#include "jfr/format/event.h"

#include "jfr/format/utf8.h"

static uint8_t *put_text(uint8_t *at, const char *text, size_t length, bool *is_utf8)
{
    uint8_t *tag = at++;
    *tag = !text ? JFRC_STRING_NULL : length == 0 ? JFRC_STRING_EMPTY : JFRC_STRING_UTF8;
    if (*tag != JFRC_STRING_UTF8)
        return at;
    at = jfrc_put_number_(at, length);
    if (!jfrc_copy_text_(at, text, length) && !jfrc_utf8_is_valid((const char *)at, length)) {
        *tag = JFRC_STRING_LATIN1;
        *is_utf8 = false;
    }
    return at + length;
}

uint8_t *jfrc_field_put(uint8_t *at, enum jfrc_encoding encoding, const struct jfrc_arg *value, bool *is_utf8)
{
    struct jfrc_slot slot = {.at = at};
    uint64_t bits = (uint64_t)value->as.integer;
    if (encoding == JFRC_ENCODE_STRING)
        return put_text(at, value->as.text, value->length, is_utf8);
    if (encoding == JFRC_ENCODE_DOUBLE)
        jfrc_put_double_(&slot, value->as.real, 0);
    else if (encoding == JFRC_ENCODE_FLOAT)
        jfrc_put_float_(&slot, (float)value->as.real, 0);
    else if (encoding == JFRC_ENCODE_BOOLEAN || encoding == JFRC_ENCODE_BYTE)
        *slot.at++ = encoding == JFRC_ENCODE_BYTE ? (uint8_t)bits : bits != 0;
    else
        jfrc_put_long_(&slot, encoding == JFRC_ENCODE_INT ? (uint32_t)bits : bits, 0);
    return slot.at;
}

size_t jfrc_field_bytes(enum jfrc_encoding encoding, const struct jfrc_arg *value)
{
    uint8_t scratch[JFRC_VARINT_MAX_BYTES];
    if (encoding != JFRC_ENCODE_STRING)
        return (size_t)(jfrc_field_put(scratch, encoding, value, NULL) - scratch);
    if (!value->as.text || value->length == 0)
        return 1;
    return 1 + (size_t)(jfrc_put_number_(scratch, value->length) - scratch) + value->length;
}
