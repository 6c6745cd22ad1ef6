#include "render/scalars.h"

#include <inttypes.h>
#include <math.h>

#include "render/numbers.h"
#include "render/times.h"

/* The field's flags, where the value is an integer that they can apply to. */
static unsigned flags_of(const struct jfrc_value *value)
{
    return value->kind >= JFRC_KIND_BYTE && value->kind <= JFRC_KIND_LONG ? jfrc_field_flags(value->field)
                                                                          : 0;
}

void put_scalar(struct printer *printer, const struct jfrc_value *value, enum escaping escaping)
{
    struct buffer *out = &printer->out;
    unsigned flags = flags_of(value);
    if (flags & JFRC_FIELD_IS_TIMESPAN) {
        put_iso_duration(out, jfrc_value_time(*value));
    } else if (flags & JFRC_FIELD_IS_TIMESTAMP) {
        put_iso_instant(out, jfrc_value_time(*value), printer->utc_offset_s);
    } else if (value->kind == JFRC_KIND_STRING) {
        size_t length;
        const char *text = jfrc_value_string(*value, &length);
        put_escaped(out, escaping, text, length);
    } else if (value->kind == JFRC_KIND_CHAR) {
        put_utf16_unit(out, escaping, (uint16_t)jfrc_value_integer(*value));
    } else if (value->kind == JFRC_KIND_BOOLEAN) {
        put(out, jfrc_value_integer(*value) ? "true" : "false");
    } else if (value->kind == JFRC_KIND_FLOAT || value->kind == JFRC_KIND_DOUBLE) {
        put_real(out, jfrc_value_double(*value), value->kind == JFRC_KIND_FLOAT);
    } else if (flags & JFRC_FIELD_IS_UNSIGNED) {
        put_unsigned(out, (uint64_t)jfrc_value_integer(*value), 1);
    } else {
        put_signed(out, jfrc_value_integer(*value));
    }
}

/* What a field's annotations say its numbers are. */
struct meaning {
    bool is_percentage;
    bool is_address;
    bool is_frequency;
    bool is_bytes;
    bool is_bits;
};

static struct meaning meaning_of(const struct jfrc_field *field)
{
    struct meaning meaning = {0};
    const struct jfrc_annotation *annotation;
    for (size_t i = 0; (annotation = jfrc_field_annotation(field, i)); i++) {
        const char *name = jfrc_type_name(jfrc_annotation_type(annotation));
        meaning.is_percentage |= strcmp(name, "jdk.jfr.Percentage") == 0;
        meaning.is_address |= strcmp(name, "jdk.jfr.MemoryAddress") == 0;
        meaning.is_frequency |= strcmp(name, "jdk.jfr.Frequency") == 0;
        const char *unit =
            strcmp(name, "jdk.jfr.DataAmount") == 0 ? jfrc_annotation_value(annotation, "value", 0) : NULL;
        meaning.is_bytes |= unit && strcmp(unit, "BYTES") == 0;
        meaning.is_bits |= unit && strcmp(unit, "BITS") == 0;
    }
    return meaning;
}

static void put_data_amount(struct buffer *out, int64_t amount, struct meaning meaning, bool is_exact)
{
    const char *word = meaning.is_bytes ? " byte" : " bit";
    double scaled = (double)amount;
    if (is_exact) {
        put_signed(out, amount);
        put(out, word);
        put(out, amount > 1 ? "s" : "");
        put(out, meaning.is_frequency ? "/s" : "");
    } else if (fabs(scaled) >= 1024) {
        const char *prefix = "kMGTPE";
        while (fabs(scaled /= 1024) >= 1024)
            prefix++;
        put_fixed(out, scaled, 1);
        put_char(out, ' ');
        put_char(out, *prefix);
        put(out,
            meaning.is_bytes ? (meaning.is_frequency ? "B/s" : "B") : (meaning.is_frequency ? "bps" : "bit"));
    } else if (meaning.is_frequency) {
        put_signed(out, amount);
        put(out, meaning.is_bytes ? " byte/s" : " bps");
    } else {
        put_signed(out, amount);
        put(out, word);
        put(out, amount == 1 || amount == -1 ? "" : "s");
    }
}

/* Writers mark a missing number with the lowest value of its type. */
static bool is_missing(const struct jfrc_value *value)
{
    if (value->kind == JFRC_KIND_FLOAT || value->kind == JFRC_KIND_DOUBLE)
        return !(jfrc_value_double(*value) > -INFINITY);
    int64_t integer = jfrc_value_integer(*value);
    return (value->kind == JFRC_KIND_INT && integer == INT32_MIN) || integer == INT64_MIN;
}

static void put_readable_number(struct printer *printer, const struct jfrc_value *value)
{
    struct buffer *out = &printer->out;
    struct meaning meaning = meaning_of(value->field);
    double real = jfrc_value_double(*value);
    int64_t integer = jfrc_value_integer(*value);
    if (value->kind > JFRC_KIND_LONG)
        integer = fabs(real) < 0x1p63 ? (int64_t)real : INT64_MAX;

    if (is_missing(value)) {
        put(out, "N/A");
    } else if (meaning.is_percentage) {
        put_fixed(out, 100 * real, printer->is_exact ? 9 : 2);
        put_char(out, '%');
    } else if (meaning.is_bytes || meaning.is_bits) {
        put_data_amount(out, integer, meaning, printer->is_exact);
    } else if (meaning.is_address) {
        put_format(out, "0x%08" PRIX64, (uint64_t)integer);
    } else {
        put_scalar(printer, value, ESCAPE_LINE);
        put(out, meaning.is_frequency ? " Hz" : "");
    }
}

void put_readable_scalar(struct printer *printer, const struct jfrc_value *value)
{
    struct buffer *out = &printer->out;
    if (flags_of(value) & JFRC_FIELD_IS_TIMESPAN) {
        put_readable_duration(out, jfrc_value_time(*value), printer->is_exact);
    } else if (flags_of(value) & JFRC_FIELD_IS_TIMESTAMP) {
        put_readable_instant(out, jfrc_value_time(*value), printer->utc_offset_s, printer->is_exact);
    } else if (value->kind == JFRC_KIND_STRING) {
        put_char(out, '"');
        put_scalar(printer, value, ESCAPE_LINES);
        put_char(out, '"');
    } else if (value->kind == JFRC_KIND_CHAR || value->kind == JFRC_KIND_BOOLEAN) {
        put_scalar(printer, value, ESCAPE_LINE);
    } else {
        put_readable_number(printer, value);
    }
}
