/* Decimal digits, eight at a time. These write whole words, so they need room past what they keep. */
#ifndef JFRC_CLI_DIGITS_H
#define JFRC_CLI_DIGITS_H

#include <endian.h>
#include <stdint.h>
#include <string.h>

enum {
    DIGITS_ROOM = 24,
    EIGHT_DIGITS = 100000000,
};

/* A digit in each byte, the first in the lowest. Every step halves all lanes by one multiplication. */
static inline uint64_t spread_digits(uint32_t value)
{
    uint64_t lanes = value / 10000 | (uint64_t)(value % 10000) << 32;
    uint64_t high = lanes * 10486 >> 20 & 0x7f0000007fU; /* a hundredth of each */
    lanes = high | (lanes - 100 * high) << 16;
    high = lanes * 103 >> 10 & 0x000f000f000f000fU; /* a tenth */
    return high | (lanes - 10 * high) << 8;
}

static inline void write_spread(char *at, uint64_t digits)
{
    digits = htole64(digits | 0x3030303030303030U);
    memcpy(at, &digits, sizeof digits);
}

/* Needs DIGITS_ROOM bytes. Returns the end. */
static inline char *write_unsigned(char *at, uint64_t value)
{
    uint32_t groups[2];
    int count = 0;
    for (; count < 2 && value >= EIGHT_DIGITS; value /= EIGHT_DIGITS)
        groups[count++] = (uint32_t)(value % EIGHT_DIGITS);
    uint64_t first = spread_digits((uint32_t)value);
    /* Branches, since a field's numbers are mostly of one length: what follows need not wait for the digits.
     */
    unsigned zeros = 7;
#pragma GCC unroll 7
    for (uint32_t limit = 10; limit < EIGHT_DIGITS; limit *= 10, zeros--) {
        if (value < limit)
            break;
        __asm__("");
    }
    write_spread(at, first >> 8 * zeros);
    for (at += 8 - zeros; count > 0; at += 8)
        write_spread(at, spread_digits(groups[--count]));
    return at;
}

#endif
