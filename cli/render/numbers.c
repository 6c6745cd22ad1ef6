#include "render/numbers.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* `digits` times ten to the power of `exponent`. */
struct decimal {
    uint64_t digits;
    int exponent;
};

void put_unsigned(struct buffer *out, uint64_t value, int width)
{
    char text[24];
    char *at = text + sizeof text;
    do {
        *--at = (char)('0' + value % 10);
        value /= 10;
    } while (--width > 0 || value > 0);
    put_bytes(out, at, (size_t)(text + sizeof text - at));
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

/* `value` is finite and not negative. */
static struct decimal shortest(double value, bool is_float)
{
    struct decimal decimal = {0};
    if (value < 0x1p24 && value == floor(value)) {
        decimal.digits = (uint64_t)value;
    } else {
        /* Any shorter decimal shows as trailing zeros at this precision, except among the subnormals. */
        int precision = value < (is_float ? FLT_MIN : DBL_MIN) ? 2 : is_float ? FLT_DIG : DBL_DIG;
        while (!try_precision(value, is_float, precision, &decimal) && precision < DBL_DECIMAL_DIG)
            precision++;
    }
    for (; decimal.digits > 0 && decimal.digits % 10 == 0; decimal.digits /= 10)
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
