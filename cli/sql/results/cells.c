#include "sql/results/cells.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "render/numbers.h"
#include "render/times.h"
#include "support/message.h"

__extension__ typedef __int128 int128;
__extension__ typedef unsigned __int128 uint128;

static const char *const unit_endings[] = {
    [UNIT_NS] = " (ns)", [UNIT_BYTES] = " (bytes)", [UNIT_PERCENT] = " (%)", [UNIT_BIT_RATE] = " (bit/s)"};

static bool is_writable(enum duck_type_id id)
{
    return (id >= DUCK_BOOLEAN && id <= DUCK_UUID) || id == DUCK_TIMESTAMP_TZ || id == DUCK_ARRAY ||
           id == DUCK_NULL;
}

/* Takes over `type`. */
static void describe(struct cells *cells, const char *name, struct duck_type *type, const char *column_name)
{
    enum duck_type_id id = duckdb.get_type_id(type);
    if (!is_writable(id))
        die("the type of the column '%s' cannot be written; cast it to VARCHAR", column_name);
    *cells = (struct cells){
        .name = allocated(strdup(name)),
        .title_length = strlen(name),
        .id = id,
        .stored = id == DUCK_DECIMAL ? duckdb.decimal_internal_type(type)
                  : id == DUCK_ENUM  ? duckdb.enum_internal_type(type)
                                     : id,
        .type = type,
        .member_count = id == DUCK_STRUCT ? duckdb.struct_type_child_count(type)
                                          : id == DUCK_LIST || id == DUCK_MAP || id == DUCK_ARRAY,
    };
    cells->members = allocated(calloc(cells->member_count + 1, sizeof *cells));
    for (size_t i = 0; i < cells->member_count; i++) {
        char *member_name = id == DUCK_STRUCT ? duckdb.struct_type_child_name(type, i) : NULL;
        describe(&cells->members[i], member_name ? member_name : "",
                 id == DUCK_STRUCT  ? duckdb.struct_type_child_type(type, i)
                 : id == DUCK_ARRAY ? duckdb.array_type_child_type(type)
                                    : duckdb.list_type_child_type(type),
                 column_name);
        duckdb.free(member_name);
    }
    for (enum unit unit = UNIT_NS; unit <= UNIT_BIT_RATE && is_numeric(cells); unit++) {
        size_t length = strlen(unit_endings[unit]);
        if (strlen(name) > length && strcmp(name + strlen(name) - length, unit_endings[unit]) == 0) {
            cells->unit = unit;
            cells->title_length -= length;
        }
    }
}

static void free_cells(struct cells *cells, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        free_cells(cells[i].members, cells[i].member_count);
        duckdb.destroy_logical_type(&cells[i].type);
        free(cells[i].name);
    }
    free(cells);
}

void rows_open(struct rows *rows, struct duck_result *result)
{
    *rows = (struct rows){.result = result, .column_count = duckdb.column_count(result)};
    rows->columns = allocated(calloc(rows->column_count + 1, sizeof *rows->columns));
    for (size_t i = 0; i < rows->column_count; i++) {
        const char *name = duckdb.column_name(result, i);
        describe(&rows->columns[i], name, duckdb.column_logical_type(result, i), name);
    }
}

void rows_close(struct rows *rows)
{
    duckdb.destroy_data_chunk(&rows->batch);
    free_cells(rows->columns, rows->column_count);
}

static void bind(struct cells *cells, struct duck_vector *vector)
{
    cells->data = cells->id == DUCK_STRUCT || cells->id == DUCK_ARRAY ? NULL : duckdb.vector_get_data(vector);
    cells->validity = duckdb.vector_get_validity(vector);
    for (size_t i = 0; i < cells->member_count; i++)
        bind(&cells->members[i], cells->id == DUCK_STRUCT  ? duckdb.struct_vector_get_child(vector, i)
                                 : cells->id == DUCK_ARRAY ? duckdb.array_vector_get_child(vector)
                                                           : duckdb.list_vector_get_child(vector));
}

bool rows_next(struct rows *rows)
{
    if (++rows->row < rows->batch_rows)
        return true;
    duckdb.destroy_data_chunk(&rows->batch);
    rows->batch = duckdb.fetch_chunk(*rows->result);
    rows->batch_rows = rows->batch ? duckdb.data_chunk_get_size(rows->batch) : 0;
    rows->row = 0;
    for (size_t i = 0; rows->batch && i < rows->column_count; i++)
        bind(&rows->columns[i], duckdb.data_chunk_get_vector(rows->batch, i));
    return rows->batch_rows > 0;
}

bool is_null(const struct cells *cells, size_t row)
{
    return cells->id == DUCK_NULL || (cells->validity && !(cells->validity[row / 64] >> row % 64 & 1));
}

bool is_numeric(const struct cells *cells)
{
    return (cells->id >= DUCK_TINYINT && cells->id <= DUCK_DOUBLE) || cells->id == DUCK_HUGEINT ||
           cells->id == DUCK_DECIMAL;
}

static int128 integer_at(const struct cells *cells, size_t row)
{
    const void *data = cells->data;
    switch (cells->stored) {
    case DUCK_TINYINT:
        return (((const uint8_t *)data)[row] ^ 0x80) - 0x80;
    case DUCK_SMALLINT:
        return ((const int16_t *)data)[row];
    case DUCK_INTEGER:
    case DUCK_DATE:
        return ((const int32_t *)data)[row];
    case DUCK_BOOLEAN:
    case DUCK_UTINYINT:
        return ((const uint8_t *)data)[row];
    case DUCK_USMALLINT:
        return ((const uint16_t *)data)[row];
    case DUCK_UINTEGER:
        return ((const uint32_t *)data)[row];
    case DUCK_UBIGINT:
        return ((const uint64_t *)data)[row];
    case DUCK_HUGEINT:
    case DUCK_UUID: {
        struct duck_huge huge = ((const struct duck_huge *)data)[row];
        return (int128)((uint128)(uint64_t)huge.upper << 64 | huge.lower);
    }
    default:
        return ((const int64_t *)data)[row];
    }
}

static int scale_of(const struct cells *cells)
{
    return cells->id == DUCK_DECIMAL ? duckdb.decimal_scale(cells->type) : 0;
}

static double real_at(const struct cells *cells, size_t row)
{
    return cells->id == DUCK_FLOAT    ? ((const float *)cells->data)[row]
           : cells->id == DUCK_DOUBLE ? ((const double *)cells->data)[row]
                                      : (double)integer_at(cells, row) / pow(10, scale_of(cells));
}

static void put_decimal(struct buffer *out, int128 value, int scale)
{
    if (scale == 0 && value == (int64_t)value) {
        put_signed(out, (int64_t)value);
        return;
    }
    char digits[48];
    char *at = digits + sizeof digits;
    uint128 rest = value < 0 ? -(uint128)value : (uint128)value;
    for (int place = 0; rest || place <= scale; place++, rest /= 10) {
        if (place == scale && scale > 0)
            *--at = '.';
        *--at = (char)('0' + (int)(rest % 10));
    }
    put(out, value < 0 ? "-" : "");
    put_bytes(out, at, (size_t)(digits + sizeof digits - at));
}

static struct jfrc_time split(int128 amount, int64_t per_second)
{
    int128 rest = (amount % per_second + per_second) % per_second;
    return (struct jfrc_time){(int64_t)((amount - rest) / per_second),
                              (int32_t)(rest * (1000000000 / per_second))};
}

/* In UTC, and to the millisecond for people. */
static void put_instant(struct buffer *out, const struct cells *cells, size_t row, bool is_exact)
{
    int128 amount = integer_at(cells, row);
    enum duck_type_id id = cells->id;
    int128 infinity = id == DUCK_DATE ? INT32_MAX : INT64_MAX;
    int digits = id == DUCK_TIMESTAMP_NS                     ? 9
                 : id == DUCK_TIMESTAMP_MS                   ? 3
                 : id == DUCK_TIMESTAMP_S || id == DUCK_DATE ? 0
                                                             : 6;
    struct jfrc_time time = split(id == DUCK_DATE ? amount * 86400 : amount, (int64_t)pow(10, digits));
    struct tm calendar;
    if (amount == infinity || amount == -infinity || !gmtime_r(&(time_t){time.seconds}, &calendar)) {
        put(out, amount < 0 ? "-infinity" : "infinity");
        return;
    }
    char text[64];
    put_bytes(out, text,
              id == DUCK_DATE   ? strftime(text, sizeof text, "%F", &calendar)
              : id == DUCK_TIME ? strftime(text, sizeof text, "%T", &calendar)
              : is_exact        ? strftime(text, sizeof text, "%FT%T", &calendar)
                                : strftime(text, sizeof text, "%F %T", &calendar));
    if (digits > 0) {
        put_char(out, '.');
        put_unsigned(out, (uint64_t)time.nanos, 9);
        out->size -= (size_t)(9 - (is_exact ? digits : 3));
    }
    put(out, is_exact && id != DUCK_DATE && id != DUCK_TIME ? "Z" : "");
}

/* A month has 30 days, as it has when DuckDB compares intervals. */
static struct jfrc_time span_at(const struct cells *cells, size_t row)
{
    struct duck_interval span = ((const struct duck_interval *)cells->data)[row];
    if (span.micros == INT64_MAX)
        return (struct jfrc_time){INT64_MAX, 999999999};
    return split(((int128)span.months * 30 + span.days) * 86400000000 + span.micros, 1000000);
}

static void put_string(struct buffer *out, const struct cells *cells, size_t row)
{
    const union duck_string *string = (const union duck_string *)cells->data + row;
    const char *text =
        string->small.length <= sizeof string->small.text ? string->small.text : string->large.text;
    if (cells->id == DUCK_VARCHAR)
        put_bytes(out, text, string->small.length);
    for (size_t i = 0; cells->id == DUCK_BLOB && i < string->small.length; i++)
        put_format(out, "%02x", (unsigned char)text[i]);
}

static void put_uuid(struct buffer *out, uint128 bits)
{
    bits ^= (uint128)1 << 127; /* it is stored so that it sorts as a signed number */
    for (int digit = 0; digit < 32; digit++) {
        put(out, digit >= 8 && digit <= 20 && digit % 4 == 0 ? "-" : "");
        put_char(out, "0123456789abcdef"[bits >> (124 - 4 * digit) & 15]);
    }
}

void put_exact_cell(struct buffer *out, const struct cells *cells, size_t row)
{
    enum duck_type_id id = cells->id;
    if (is_null(cells, row))
        return;
    if (cells->member_count > 0 || id == DUCK_STRUCT) {
        put_json_cell(out, cells, row, ESCAPE_JSON);
    } else if (id == DUCK_VARCHAR || id == DUCK_BLOB) {
        put_string(out, cells, row);
    } else if (id == DUCK_FLOAT || id == DUCK_DOUBLE) {
        put_real(out, real_at(cells, row), id == DUCK_FLOAT);
    } else if (is_numeric(cells)) {
        put_decimal(out, integer_at(cells, row), scale_of(cells));
    } else if (id == DUCK_BOOLEAN) {
        put(out, integer_at(cells, row) ? "true" : "false");
    } else if (id == DUCK_INTERVAL) {
        put_iso_duration(out, span_at(cells, row));
    } else if (id == DUCK_UUID) {
        put_uuid(out, (uint128)integer_at(cells, row));
    } else if (id == DUCK_ENUM) {
        char *text = duckdb.enum_dictionary_value(cells->type, (uint64_t)integer_at(cells, row));
        put(out, text);
        duckdb.free(text);
    } else {
        put_instant(out, cells, row, true);
    }
}

void put_escaped_cell(struct buffer *out, const struct cells *cells, size_t row, enum escaping escaping)
{
    char small[1024];
    size_t start = out->size;
    put_exact_cell(out, cells, row);
    size_t length = out->size - start;
    if (length == 0)
        return;
    char *copy =
        memcpy(length <= sizeof small ? small : allocated(malloc(length)), out->data + start, length);
    out->size = start;
    put_escaped(out, escaping, copy, length);
    if (copy != small)
        free(copy);
}

static struct duck_list elements_at(const struct cells *cells, size_t row)
{
    if (cells->id != DUCK_ARRAY)
        return ((const struct duck_list *)cells->data)[row];
    uint64_t length = duckdb.array_type_array_size(cells->type);
    return (struct duck_list){row * length, length};
}

void put_json_object(struct buffer *out, const struct cells *members, size_t count, size_t row,
                     enum escaping escaping)
{
    put_char(out, '{');
    for (size_t i = 0; i < count; i++) {
        put(out, i ? ",\"" : "\"");
        if (members[i].name[0])
            put_escaped(out, escaping, members[i].name, strlen(members[i].name));
        else
            put_unsigned(out, i + 1, 1);
        put(out, "\":");
        put_json_cell(out, &members[i], row, escaping);
    }
    put_char(out, '}');
}

void put_json_cell(struct buffer *out, const struct cells *cells, size_t row, enum escaping escaping)
{
    bool is_real = cells->id == DUCK_FLOAT || cells->id == DUCK_DOUBLE;
    if (is_null(cells, row)) {
        put(out, "null");
    } else if (cells->id == DUCK_STRUCT) {
        put_json_object(out, cells->members, cells->member_count, row, escaping);
    } else if (cells->member_count > 0) {
        struct duck_list list = elements_at(cells, row);
        put_char(out, '[');
        for (size_t i = 0; i < list.length; i++) {
            put(out, i ? "," : "");
            put_json_cell(out, cells->members, list.offset + i, escaping);
        }
        put_char(out, ']');
    } else if (is_real ? isfinite(real_at(cells, row)) : is_numeric(cells) || cells->id == DUCK_BOOLEAN) {
        put_exact_cell(out, cells, row);
    } else {
        put_char(out, '"');
        put_escaped_cell(out, cells, row, escaping);
        put_char(out, '"');
    }
}

/* Rounds half up, as the JDK does. */
static void put_measure(struct buffer *out, enum unit unit, double amount)
{
    if (!isfinite(amount)) {
        put_real(out, amount, false);
    } else if (unit == UNIT_NS) {
        put_readable_duration(out,
                              fabs(amount) >= 0x1p63 ? (struct jfrc_time){.seconds = INT64_MAX}
                                                     : split(llround(amount), 1000000000),
                              false);
    } else if (unit == UNIT_PERCENT) {
        put_fixed(out, amount, 2);
        put_char(out, '%');
    } else {
        int power = 0;
        for (; fabs(amount) >= 1024 && power < 6; power++) /* also for bits, as the JDK has it */
            amount /= 1024;
        put_fixed(out, amount, power > 0);
        put_char(out, ' ');
        if (power > 0)
            put_char(out, " kMGTPE"[power]);
        put(out, unit == UNIT_BIT_RATE ? "bps" : power > 0 ? "B" : amount == 1 ? "byte" : "bytes");
    }
}

void put_readable_cell(struct buffer *out, const struct cells *cells, size_t row)
{
    enum duck_type_id id = cells->id;
    if (is_null(cells, row)) {
        put(out, "N/A");
    } else if (id == DUCK_STRUCT || cells->member_count > 0) {
        struct duck_list list =
            id == DUCK_STRUCT ? (struct duck_list){0, cells->member_count} : elements_at(cells, row);
        put_char(out, id == DUCK_STRUCT ? '{' : '[');
        for (size_t i = 0; i < list.length; i++) {
            const struct cells *member = &cells->members[id == DUCK_STRUCT ? i : 0];
            put(out, i ? ", " : "");
            put_name(out, member->name);
            put(out, member->name[0] ? ": " : "");
            put_readable_cell(out, member, id == DUCK_STRUCT ? row : list.offset + i);
        }
        put_char(out, id == DUCK_STRUCT ? '}' : ']');
    } else if (cells->unit) {
        put_measure(out, cells->unit, real_at(cells, row));
    } else if (id == DUCK_INTERVAL) {
        put_readable_duration(out, span_at(cells, row), false);
    } else if (id == DUCK_TIMESTAMP || id == DUCK_TIMESTAMP_TZ ||
               (id >= DUCK_TIMESTAMP_S && id <= DUCK_TIMESTAMP_NS)) {
        put_instant(out, cells, row, false);
    } else {
        put_escaped_cell(out, cells, row, ESCAPE_LINE);
    }
}
