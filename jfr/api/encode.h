/*
 * The fields of an event from C, encoded. Every instruction here is paid for each event, and all of it is
 * signal-safe. A number may be followed by up to seven zero bytes, so each needs JFRC_VARINT_MAX_BYTES.
 */
#ifndef JFRC_API_ENCODE_H
#define JFRC_API_ENCODE_H

#include <endian.h>

#include "jfr/api/utf8.h"
#include "jfr/api/value_types.h"
#include "jfr/format/bytes.h"

#define JFRC_ALWAYS_INLINE __attribute__((always_inline)) static inline

/* Stores a value of up to 56 bits in exactly `count` bytes, which is a constant. */
JFRC_ALWAYS_INLINE uint8_t *jfrc_encode_in(uint8_t *at, uint64_t value, unsigned count)
{
    if (count > 4)
        value += (value & 0x00fffffff0000000) * 15;
    if (count > 2)
        value += (value & (count > 4 ? 0x0fffc0000fffc000 : 0x0fffc000)) * 3;
    value += value & (count > 4 ? 0x3f803f803f803f80 : 0x3f803f80);
    value = htole64(value | UINT64_C(0x8080808080808080) >> (72 - 8 * count));
    memcpy(at, &value, sizeof value);
    return at + count;
}

/*
 * Branches, and not a count of leading zeros: with the length predicted, what follows need not wait for
 * the value, and a time comes late. A value under 2^28 is padded, which the format allows.
 */
JFRC_ALWAYS_INLINE uint8_t *jfrc_encode_wide(uint8_t *at, uint64_t value)
{
    if (value >> 35 == 0)
        return jfrc_encode_in(at, value, 5);
    if (value >> 42 == 0)
        return jfrc_encode_in(at, value, 6);
    if (value >> 49 == 0)
        return jfrc_encode_in(at, value, 7);
    return value >> 56 == 0 ? jfrc_encode_in(at, value, 8) : jfrc_varint_put(at, value);
}

JFRC_ALWAYS_INLINE uint8_t *jfrc_encode_number(uint8_t *at, uint64_t value)
{
    if (__builtin_expect(value < 1 << 7, 1)) {
        *at = (uint8_t)value;
        return at + 1;
    }
    if (value < 1 << 14)
        return jfrc_encode_in(at, value, 2);
    if (value < 1 << 21)
        return jfrc_encode_in(at, value, 3);
    return value < 1 << 28 ? jfrc_encode_in(at, value, 4) : jfrc_encode_wide(at, value);
}

/* Copies the text, and returns whether it is all ASCII. */
JFRC_ALWAYS_INLINE bool jfrc_copy_and_check_ascii(uint8_t *out, const char *text, size_t length)
{
    uint64_t seen = 0, word;
    if (length < sizeof word) {
        for (size_t at = 0; at < length; at++)
            seen |= out[at] = (uint8_t)text[at];
    } else {
        size_t last = length - sizeof word; /* it may overlap the one before */
        memcpy(&seen, text + last, sizeof word);
        memcpy(out + last, &seen, sizeof word);
        for (size_t at = 0; at < last; at += sizeof word) {
            memcpy(&word, text + at, sizeof word);
            memcpy(out + at, &word, sizeof word);
            seen |= word;
        }
    }
    return (seen & UINT64_C(0x8080808080808080)) == 0;
}

/* Text that is not UTF-8 goes as Latin-1, and changes `*status`. */
JFRC_ALWAYS_INLINE uint8_t *jfrc_encode_string(uint8_t *at, const struct jfrc_arg *arg,
                                               enum jfrc_status *status)
{
    const char *text = arg->as.text;
    size_t length = arg->length;
    if (!text || length == 0) {
        *at = text ? JFRC_STRING_EMPTY : JFRC_STRING_NULL;
        return at + 1;
    }
    *at = JFRC_STRING_UTF8;
    uint8_t *copy = jfrc_encode_number(at + 1, length);
    if (__builtin_expect(!jfrc_copy_and_check_ascii(copy, text, length), 0) &&
        !jfrc_utf8_is_valid(text, length)) {
        *at = JFRC_STRING_LATIN1;
        *status = JFRC_ERROR_FORMAT;
    }
    return copy + length;
}

JFRC_ALWAYS_INLINE uint8_t *jfrc_encode_field(uint8_t *at, enum jfrc_encoding encoding,
                                              const struct jfrc_arg *arg, enum jfrc_status *status)
{
    uint64_t bits = (uint64_t)arg->as.integer;
    if (encoding <= JFRC_ENCODE_INT)
        return jfrc_encode_number(at, encoding == JFRC_ENCODE_INT ? (uint32_t)bits : bits);
    if (encoding == JFRC_ENCODE_STRING)
        return jfrc_encode_string(at, arg, status);
    if (encoding == JFRC_ENCODE_BOOLEAN)
        return jfrc_encode_number(at, bits != 0);
    if (encoding == JFRC_ENCODE_DOUBLE)
        return mempcpy(at, &(uint64_t){htobe64(bits)}, sizeof(double));
    uint32_t single;
    memcpy(&single, &(float){(float)arg->as.real}, sizeof single);
    return mempcpy(at, &(uint32_t){htobe32(single)}, sizeof single);
}

#endif
