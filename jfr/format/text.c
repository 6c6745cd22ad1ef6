#include "jfr/format/text.h"

#include <string.h>

#include "jfr/format/utf8.h"

enum {

    MOST_BYTES_PER_UNIT = 3,
};

static uint8_t *put_utf16(uint8_t *out, struct jfrc_cursor *cursor, size_t count)
{
    for (uint32_t previous = 0, unit; count > 0; count--, previous = unit) {
        unit = (uint16_t)jfrc_cursor_varint(cursor);
        out = jfrc_utf8_put_unit(out, previous, unit);
    }
    return out;
}

static uint32_t next_as_java_reads(struct jfrc_cursor *text)
{
    uint32_t point = jfrc_utf8_next(&text->at, text->end);
    return point == JFRC_UTF8_MALFORMED || jfrc_is_surrogate(point) ? JFRC_UTF8_REPLACEMENT : point;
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
    if (jfrc_text_is_ascii(cursor->at, count)) {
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
            out = jfrc_utf8_put(out, tag == JFRC_STRING_UTF8 ? next_as_java_reads(&text)
                                                             : jfrc_cursor_byte(&text));
        cursor->at = text.end;
    }
    if (cursor->failed)
        return NULL;
    *length = (size_t)(out - scratch->data);
    return (const char *)scratch->data;
}
