#include "jfr/format/utf8.h"

uint32_t jfrc_utf8_next(const uint8_t **at, const uint8_t *end)
{
    uint8_t lead = *(*at)++;
    if (lead < 0xc2 || lead > 0xf4)
        return lead < 0x80 ? lead : JFRC_UTF8_MALFORMED;
    int trailing = lead < 0xe0 ? 1 : lead < 0xf0 ? 2 : 3;
    uint32_t point = lead & 0x3fU >> trailing;
    uint8_t lowest = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    uint8_t highest = lead == 0xf4 ? 0x8f : 0xbf;
    for (; trailing > 0; trailing--, lowest = 0x80, highest = 0xbf) {
        if (*at == end || **at < lowest || **at > highest)
            return JFRC_UTF8_MALFORMED;
        point = point << 6 | (*(*at)++ & 0x3fU);
    }
    return point;
}

uint8_t *jfrc_utf8_put(uint8_t *out, uint32_t point)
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

uint8_t *jfrc_utf8_put_unit(uint8_t *out, uint32_t previous, uint32_t unit)
{
    const int half_bytes = 3;
    if ((previous & ~0x3ffU) == 0xd800 && (unit & ~0x3ffU) == 0xdc00)
        return jfrc_utf8_put(out - half_bytes, 0x10000 + ((previous & 0x3ff) << 10 | (unit & 0x3ff)));
    return jfrc_utf8_put(out, unit);
}

bool jfrc_utf8_is_valid(const char *text, size_t length)
{
    for (const uint8_t *at = (const uint8_t *)text, *end = at + length; at < end;) {
        uint32_t point = jfrc_utf8_next(&at, end);
        if (point == JFRC_UTF8_MALFORMED || jfrc_is_surrogate(point))
            return false;
    }
    return true;
}

size_t jfrc_utf8_from_modified(char *text, size_t length)
{
    uint8_t *out = (uint8_t *)text;
    uint32_t previous = 0, point;
    for (const uint8_t *at = out, *end = at + length; at < end; previous = point) {
        const uint8_t *start = at;
        point = jfrc_utf8_next(&at, end);
        if (point != JFRC_UTF8_MALFORMED) {
            out = jfrc_utf8_put_unit(out, previous, point);
        } else if (*start == 0xc0 && at < end && *at == 0x80) {
            *out++ = 0;
            at++;
        } else {
            while (start < at)
                *out++ = *start++;
        }
    }
    return (size_t)(out - (uint8_t *)text);
}
