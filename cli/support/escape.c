#include "support/escape.h"

#include <stdbool.h>

#include "jfrcore_reader.h"

enum {
    REPLACEMENT = 0xfffd,
    STRETCH_BYTES = 128,
};

enum {
    ALL = ESCAPE_LINE | ESCAPE_LINES | ESCAPE_JSON | ESCAPE_SCRIPT | ESCAPE_XML,
};

/* The escapings in which each byte does not simply stand for itself. */
static const uint8_t special[256] = {
    [0 ... ' ' - 1] = ALL, ['"'] = ESCAPE_JSON | ESCAPE_SCRIPT | ESCAPE_XML,
    ['&'] = ESCAPE_XML,    ['\''] = ESCAPE_XML,
    ['/'] = ESCAPE_JSON,   ['<'] = ESCAPE_SCRIPT | ESCAPE_XML,
    ['>'] = ESCAPE_XML,    ['\\'] = ESCAPE_JSON | ESCAPE_SCRIPT,
    [0x7f ... 0xff] = ALL,
};

static bool is_plain(enum escaping escaping, uint32_t point)
{
    return point <= UINT8_MAX && !(special[point] & escaping);
}

static bool is_surrogate(uint32_t point)
{
    return point >= 0xd800 && point <= 0xdfff;
}

static void put_unit_escape(struct buffer *out, uint32_t unit)
{
    put(out, "\\u");
    for (int shift = 12; shift >= 0; shift -= 4)
        put_char(out, "0123456789abcdef"[unit >> shift & 15]);
}

static void put_for_json(struct buffer *out, uint32_t point)
{
    static const char short_forms[128] = {
        ['\b'] = 'b', ['\t'] = 't', ['\n'] = 'n', ['\f'] = 'f',
        ['\r'] = 'r', ['"'] = '"',  ['/'] = '/',  ['\\'] = '\\',
    };
    if (point < 128 && short_forms[point]) {
        put_char(out, '\\');
        put_char(out, short_forms[point]);
    } else if (point < 0x10000) {
        put_unit_escape(out, point);
    } else {
        put_unit_escape(out, 0xd800 | (point - 0x10000) >> 10);
        put_unit_escape(out, 0xdc00 | (point & 0x3ff));
    }
}

static void put_for_xml(struct buffer *out, uint32_t point)
{
    static const char *const entities[128] = {
        ['"'] = "&quot;", ['&'] = "&amp;", ['\''] = "&apos;", ['<'] = "&lt;",
        ['>'] = "&gt;",   ['\t'] = "\t",   ['\n'] = "\n",
    };
    /* XML has no way at all to write these. */
    bool is_forbidden =
        (point < ' ' && point != '\r') || is_surrogate(point) || point == 0xfffe || point == 0xffff;
    if (point < 128 && entities[point])
        put(out, entities[point]);
    else
        put_format(out, "&#%u;", is_forbidden ? REPLACEMENT : point);
}

static void put_for_terminal(struct buffer *out, enum escaping escaping, uint32_t point)
{
    bool reorders_text = (point >= 0x202a && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
    if (escaping == ESCAPE_LINES && (point == '\n' || point == '\t')) {
        put_char(out, (char)point);
    } else if (point < 0xa0 || reorders_text || is_surrogate(point)) {
        put_unit_escape(out, point);
    } else {
        int shift = point < 0x800 ? 6 : point < 0x10000 ? 12 : 18;
        put_char(out, (char)(0xff80U >> shift / 6 | point >> shift));
        while ((shift -= 6) >= 0)
            put_char(out, (char)(0x80 | (point >> shift & 0x3f)));
    }
}

static void put_code_point(struct buffer *out, enum escaping escaping, uint32_t point)
{
    if (is_plain(escaping, point))
        put_char(out, (char)point);
    else if (escaping == ESCAPE_JSON || escaping == ESCAPE_SCRIPT)
        put_for_json(out, point);
    else if (escaping == ESCAPE_XML)
        put_for_xml(out, point);
    else
        put_for_terminal(out, escaping, point);
}

void put_escaped(struct buffer *out, enum escaping escaping, const char *text, size_t length)
{
    if (length == 0)
        return;
    const char *at = text, *end = at + length;
    while (at < end) {
        /* JSON escapes every slash, and names of classes and paths are full of them. */
        const char *stop = end - at > STRETCH_BYTES ? at + STRETCH_BYTES : end;
        char *copy = buffer_room(out, 2 * STRETCH_BYTES);
        for (; at < stop; *copy++ = *at++) {
            if (is_plain(escaping, (uint8_t)*at))
                continue;
            if (*at != '/')
                break;
            *copy++ = '\\';
        }
        buffer_commit(out, copy);
        if (at < stop)
            put_code_point(out, escaping, jfrc_text_next(&at, end));
    }
}

void put_json_text(struct buffer *out, const char *text)
{
    put(out, text ? "\"" : "null");
    put_escaped(out, ESCAPE_SCRIPT, text, text ? strlen(text) : 0);
    put(out, text ? "\"" : "");
}

void put_utf16_unit(struct buffer *out, enum escaping escaping, uint16_t unit)
{
    put_code_point(out, escaping, unit);
}
