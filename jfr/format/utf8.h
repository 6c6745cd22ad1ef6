/* The one UTF-8 decoder and encoder. Signal-safe and free of the locale, which the C library's are not. */
#ifndef JFRC_FORMAT_UTF8_H
#define JFRC_FORMAT_UTF8_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    JFRC_UTF8_MALFORMED = 0x110000, /* no code point */
    JFRC_UTF8_REPLACEMENT = 0xfffd,
};

static inline bool jfrc_is_surrogate(uint32_t point)
{
    return (point & ~0x7ffU) == 0xd800;
}

/*
 * Moves `*at`, which is before `end`, past one character. That may be half a surrogate pair, which Java
 * allows. Else it moves past the longest run of bytes that could have begun one, and gives
 * JFRC_UTF8_MALFORMED.
 */
uint32_t jfrc_utf8_next(const uint8_t **at, const uint8_t *end);

/* Writes at most four bytes, and returns the end. */
uint8_t *jfrc_utf8_put(uint8_t *out, uint32_t point);

/* Likewise for a UTF-16 unit. A pair's second half joins the first, which is `previous` and just before
 * `out`. */
uint8_t *jfrc_utf8_put_unit(uint8_t *out, uint32_t previous, uint32_t unit);

bool jfrc_utf8_is_valid(const char *text, size_t length);

/* Turns Java's modified UTF-8 into the standard form, which is never longer. Other bytes stay. Returns the
 * length. */
size_t jfrc_utf8_from_modified(char *text, size_t length);

#endif
