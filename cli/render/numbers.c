#include "render/numbers.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

__extension__ typedef unsigned __int128 wide_uint;

/* `digits` times ten to the power of `exponent`. */
struct decimal {
    uint64_t digits;
    int exponent;
};

void put_unsigned(struct buffer *out, uint64_t value, int width)
{
    int length = 1;
    for (uint64_t limit = 10; length < 20 && value >= limit; limit *= 10)
        length++;
    length = length > width ? length : width;
    char *digits = buffer_extend(out, (size_t)length);
    for (; length >= 2; value /= 100) {
        unsigned pair = (unsigned)(value % 100);
        digits[--length] = (char)('0' + pair % 10);
        digits[--length] = (char)('0' + pair / 10);
    }
    if (length > 0)
        digits[0] = (char)('0' + value);
}

void put_signed(struct buffer *out, int64_t value)
{
    if (value < 0)
        put_char(out, '-');
    put_unsigned(out, value < 0 ? -(uint64_t)value : (uint64_t)value, 1);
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
    int power_of_two;
    int bits = is_float ? FLT_MANT_DIG : DBL_MANT_DIG;
    uint64_t mantissa = (uint64_t)(frexp(value, &power_of_two) * (double)((uint64_t)1 << bits));
    int scale = 16 - (int)floor((power_of_two - 1) * (M_LN2 / M_LN10));
    wide_uint factor = 1;
    for (int i = 0; i < scale; i++)
        factor *= 5;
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
    uint64_t place = 1;
    for (; below / 10 < highest / 10; below /= 10, highest /= 10, scale--)
        place *= 10;

    uint64_t digits = (uint64_t)(exact >> shift) / place;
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
    int magnitude = decimal.exponent;
    for (uint64_t rest = decimal.digits; rest >= 10; rest /= 10)
        magnitude++;
    bool is_scientific = magnitude < -3 || magnitude >= 7;
    if (is_scientific)
        decimal.exponent -= magnitude;
    put_decimal(out, decimal, decimal.exponent < 0 ? -decimal.exponent : 1);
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
