#include "jfr/format/text.h"

#include <string.h>

enum {
    REPLACEMENT = 0xfffd,
    MOST_BYTES_PER_UNIT = 3,
};

static uint8_t *put_code_point(uint8_t *out, uint32_t point)
{
    if (point < 0x80) {
        *out++ = (uint8_t)point;
        return out;
    }
    int trailing = point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    *out++ = (uint8_t)(0xff80U >> trailing | point >> 6 * trailing);
    while (trailing-- > 0)
        *out++ = (uint8_t)(0x80 | (point >> 6 * trailing & 0x3f));
    return out;
}

static bool is_ascii(const uint8_t *bytes, size_t count)
{
    uint64_t seen = 0;
    size_t i = 0;
    for (uint64_t word; i + sizeof word <= count; i += sizeof word) {
        memcpy(&word, bytes + i, sizeof word);
        seen |= word;
    }
    for (; i < count; i++)
        seen |= bytes[i];
    return !(seen & 0x8080808080808080U);
}

/* One character, or one U+FFFD for the longest run of bytes that could have begun one. */
static uint32_t next_utf8(struct jfrc_cursor *cursor)
{
    uint8_t lead = jfrc_cursor_byte(cursor);
    if (lead < 0xc2 || lead > 0xf4)
        return lead < 0x80 ? lead : REPLACEMENT;
    int trailing = lead < 0xe0 ? 1 : lead < 0xf0 ? 2 : 3;
    uint32_t point = lead & 0x3fU >> trailing;
    uint8_t lowest = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    uint8_t highest = lead == 0xf4 ? 0x8f : 0xbf;
    for (; trailing > 0; trailing--, lowest = 0x80, highest = 0xbf) {
        if (!jfrc_cursor_left(cursor) || *cursor->at < lowest || *cursor->at > highest)
            return REPLACEMENT;
        point = point << 6 | (jfrc_cursor_byte(cursor) & 0x3fU);
    }
    return (point & ~0x7ffU) == 0xd800 ? REPLACEMENT : point;
}

static uint8_t *put_utf16(uint8_t *out, struct jfrc_cursor *cursor, size_t count)
{
    for (uint32_t previous = 0; count > 0; count--) {
        uint32_t point = (uint16_t)jfrc_cursor_varint(cursor);
        if ((previous & ~0x3ffU) == 0xd800 && (point & ~0x3ffU) == 0xdc00) {
            out -= MOST_BYTES_PER_UNIT; /* the first half was not alone after all */
            point = 0x10000 + ((previous & 0x3ff) << 10 | (point & 0x3ff));
        }
        out = put_code_point(out, point);
        previous = point;
    }
    return out;
}

const char *jfrc_text_decode(struct jfrc_cursor *cursor, uint8_t tag, struct jfrc_bytes *scratch,
                             size_t *length)
{
    *length = 0;
    if (tag == JFRC_STRING_NULL || tag == JFRC_STRING_EMPTY)
        return tag == JFRC_STRING_EMPTY ? "" : NULL;
    if (tag == JFRC_STRING_POOLED || tag > JFRC_STRING_LATIN1)
        jfrc_cursor_fail(cursor);
    size_t count = jfrc_cursor_count(cursor);
    if (cursor->failed)
        return NULL;
    /* ASCII is spelled alike in all three encodings, since a small varint is one byte. */
    if (is_ascii(cursor->at, count)) {
        *length = count;
        return (const char *)jfrc_cursor_take(cursor, count);
    }

    jfrc_bytes_clear(scratch);
    uint8_t *out = jfrc_bytes_extend(scratch, MOST_BYTES_PER_UNIT * count);
    if (!out)
        return NULL;
    if (tag == JFRC_STRING_UTF16) {
        out = put_utf16(out, cursor, count);
    } else {
        struct jfrc_cursor text = {.at = cursor->at, .end = cursor->at + count};
        while (jfrc_cursor_left(&text))
            out = put_code_point(out, tag == JFRC_STRING_UTF8 ? next_utf8(&text) : jfrc_cursor_byte(&text));
        cursor->at = text.end;
    }
    if (cursor->failed)
        return NULL;
    *length = (size_t)(out - scratch->data);
    return (const char *)scratch->data;
}
