#include "render/numbers.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "render/digits.h"

__extension__ typedef unsigned __int128 wide_uint;

/* `digits` times ten to the power of `exponent`. */
struct decimal {
    uint64_t digits;
    int exponent;
};

void put_unsigned(struct buffer *out, uint64_t value, int width)
{
    char *start = buffer_room(out, DIGITS_ROOM + (size_t)width);
    ptrdiff_t length = write_unsigned(start, value) - start;
    if (length < width) {
        memmove(start + width - length, start, (size_t)length);
        memset(start, '0', (size_t)(width - length));
    }
    buffer_commit(out, start + (length < width ? width : length));
}

void put_signed(struct buffer *out, int64_t value)
{
    char *at = buffer_room(out, 1 + DIGITS_ROOM);
    *at = '-';
    buffer_commit(out, write_unsigned(at + (value < 0), value < 0 ? -(uint64_t)value : (uint64_t)value));
}

static bool reads_back(const char *text, double value, bool is_float)
{
    return (is_float ? strtof(text, NULL) : strtod(text, NULL)) == value;
}

/* False if no decimal of `precision` digits reads back as `value`. */
static bool try_precision(double value, bool is_float, int precision, struct decimal *decimal)
{
    char text[40];
    snprintf(text, sizeof text, "%.*e", precision - 1, value);
    bool is_exact = reads_back(text, value, is_float);
    char *exponent;
    text[1] = text[0]; /* over the point */
    decimal->digits = strtoull(text + 1, &exponent, 10);
    decimal->exponent = (int)strtol(exponent + 1, NULL, 10) - (precision - 1);
    if (is_exact || frexp(value, &(int){0}) != 0.5)
        return is_exact;
    /* Above a power of two the gaps are twice as wide, so a decimal that is not the nearest may do. */
    snprintf(text, sizeof text, "%" PRIu64 "e%d", ++decimal->digits, decimal->exponent);
    return reads_back(text, value, is_float);
}

static struct decimal shortest_by_search(double value, bool is_float)
{
    /* Any shorter decimal shows as trailing zeros at this precision, except among the subnormals. */
    int precision = value < (is_float ? FLT_MIN : DBL_MIN) ? 2 : is_float ? FLT_DIG : DBL_DIG;
    struct decimal decimal;
    while (!try_precision(value, is_float, precision, &decimal) && precision < DBL_DECIMAL_DIG)
        precision++;
    return decimal;
}

/*
 * The same in exact integers, and much faster, for values whose products fit in 128 bits. The
 * value and the midpoints to its neighbours are scaled to 17 or 18 digits; digits are then dropped for
 * as long as a whole number lies between the midpoints.
 */
static struct decimal shortest_by_scaling(double value, bool is_float)
{
    uint64_t encoded;
    memcpy(&encoded, &value, sizeof encoded);
    int power_of_two = (int)(encoded >> 52) - 1022;
    int bits = is_float ? FLT_MANT_DIG : DBL_MANT_DIG;
    uint64_t mantissa = (encoded << 11 | (uint64_t)1 << 63) >> (64 - bits);
    int scale = 16 - ((power_of_two - 1) * 78913 >> 18); /* that factor is the logarithm of 2 */
    static const uint32_t fives[] = {1, 5, 25, 125, 625, 3125, 15625, 78125};
    static const uint64_t eighth_fives[] = {1, 390625, 152587890625, 59604644775390625};
    wide_uint factor = (wide_uint)eighth_fives[scale / 8] * fives[scale % 8];
    int shift = bits + 2 - power_of_two - scale;
    if (shift < 0) {
        factor <<= -shift;
        shift = 0;
    }

    /* Reading rounds a midpoint to the even mantissa, so the midpoints belong to that one. */
    unsigned is_odd = mantissa & 1;
    bool is_power_of_two = mantissa == (uint64_t)1 << (bits - 1);
    wide_uint exact = factor * mantissa * 4;
    uint64_t below = (uint64_t)((exact - factor * (is_power_of_two ? 1 : 2) - !is_odd) >> shift);
    uint64_t highest = (uint64_t)((exact + factor * 2 - is_odd) >> shift);
    uint64_t digits = (uint64_t)(exact >> shift), place = 1;
    for (; below / 10000 < highest / 10000; below /= 10000, highest /= 10000, digits /= 10000, scale -= 4)
        place *= 10000;
    for (; below / 10 < highest / 10; below /= 10, highest /= 10, digits /= 10, scale--)
        place *= 10;

    wide_uint midpoint = ((wide_uint)(2 * digits + 1) * place) << shift;
    digits += 2 * exact > midpoint || (2 * exact == midpoint && digits % 2);
    return (struct decimal){digits > below ? digits : below + 1, -scale};
}

/* `value` is finite and not negative. */
static struct decimal shortest(double value, bool is_float)
{
    if (value == 0)
        return (struct decimal){0};
    bool fits = value >= 1e-13 && value < 1e16;
    struct decimal decimal =
        fits ? shortest_by_scaling(value, is_float) : shortest_by_search(value, is_float);
    for (; decimal.digits % 10 == 0; decimal.digits /= 10)
        decimal.exponent++;
    return decimal;
}

/* `decimal` has no more than `decimals` places. */
static void put_decimal(struct buffer *out, struct decimal decimal, int decimals)
{
    size_t start = out->size;
    size_t zeros = (size_t)decimal.exponent + (size_t)decimals;
    put_unsigned(out, decimal.digits, decimal.exponent < 0 ? 1 - decimal.exponent : 1);
    put_repeated(out, '0', zeros);
    if (decimals == 0)
        return;
    size_t whole = out->size - start - (size_t)decimals;
    put_char(out, '.');
    memmove(out->data + start + whole + 1, out->data + start + whole, (size_t)decimals);
    out->data[start + whole] = '.';
}

/* Writes the sign, or all of a value that has no digits. True if digits must follow. */
static bool put_sign(struct buffer *out, double value)
{
    if (signbit(value) && !isnan(value))
        put_char(out, '-');
    if (!isfinite(value))
        put(out, isnan(value) ? "NaN" : "Infinity");
    return isfinite(value);
}

void put_real(struct buffer *out, double value, bool is_float)
{
    if (!put_sign(out, value))
        return;
    struct decimal decimal = shortest(fabs(value), is_float);
    /* The digits are written where most of them stay, and the point is put in by moving the first few. */
    char *start = buffer_room(out, 2 * DIGITS_ROOM);
    char *end = write_unsigned(start + 1, decimal.digits);
    int count = (int)(end - start) - 1;
    int magnitude = decimal.exponent + count - 1;
    bool is_scientific = magnitude < -3 || magnitude >= 7;
    int whole = is_scientific ? 1 : magnitude + 1;
    if (whole <= 0) {
        memcpy(start, "0.00", 4); /* NOLINT(bugprone-not-null-terminated-result) */
        end = write_unsigned(start + 2 - whole, decimal.digits);
    } else {
        for (; count <= whole; count++)
            *end++ = '0';
        for (int i = 0; i < whole; i++)
            start[i] = start[i + 1];
        start[whole] = '.';
    }
    buffer_commit(out, end);
    if (is_scientific) {
        put_char(out, 'E');
        put_signed(out, magnitude);
    }
}

void put_fixed(struct buffer *out, double value, int decimals)
{
    if (!put_sign(out, value))
        return;
    struct decimal decimal = shortest(fabs(value), false);
    for (; decimal.exponent < -decimals; decimal.exponent++) {
        bool is_last = decimal.exponent + 1 == -decimals;
        decimal.digits = (decimal.digits + (is_last ? 5 : 0)) / 10;
    }
    put_decimal(out, decimal, decimals);
}
