#include "jfr/format/event.h"

#include "jfr/format/utf8.h"

/* One UTF-16 unit of Java's modified UTF-8, or JFRC_UTF8_MALFORMED. */
static uint32_t next_unit(const uint8_t **at, const uint8_t *end)
{
    if (end - *at >= 2 && (*at)[0] == 0xc0 && (*at)[1] == 0x80) {
        *at += 2;
        return 0;
    }
    uint32_t point = jfrc_utf8_next(at, end);
    return point > UINT16_MAX ? JFRC_UTF8_MALFORMED : point;
}

static void put_padded(uint8_t *at, const uint8_t *end, size_t value)
{
    for (; at < end; at++, value >>= 7)
        *at = (uint8_t)((value & 0x7f) | (at + 1 < end ? 0x80 : 0));
}

/* A unit's varint can be padded to the length of its modified UTF-8, so nothing moves. */
bool jfrc_text_settle(uint8_t *tag, uint8_t *text, size_t length)
{
    if (jfrc_utf8_is_valid((const char *)text, length))
        return true;
    const uint8_t *end = text + length;
    size_t count = 0;
    for (const uint8_t *at = text; at < end; count++) {
        if (next_unit(&at, end) == JFRC_UTF8_MALFORMED) {
            *tag = JFRC_STRING_LATIN1;
            return false;
        }
    }
    *tag = JFRC_STRING_UTF16;
    put_padded(tag + 1, text, count);
    for (const uint8_t *at = text; at < end;) {
        uint8_t *start = text + (at - text);
        uint32_t unit = next_unit(&at, end);
        put_padded(start, at, unit);
    }
    return true;
}

static uint8_t *put_text(uint8_t *at, const char *text, size_t length, bool *is_utf8)
{
    uint8_t *tag = at++;
    *tag = !text ? JFRC_STRING_NULL : length == 0 ? JFRC_STRING_EMPTY : JFRC_STRING_UTF8;
    if (*tag != JFRC_STRING_UTF8)
        return at;
    at = jfrc_put_number_(at, length);
    if (!jfrc_copy_text_(at, text, length) && !jfrc_text_settle(tag, at, length))
        *is_utf8 = false;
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
