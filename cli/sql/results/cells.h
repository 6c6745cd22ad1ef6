/* The values of a query's result, as text. */
#ifndef JFRC_CLI_SQL_CELLS_H
#define JFRC_CLI_SQL_CELLS_H

#include "sql/engine/duckdb.h"
#include "support/escape.h"

/* What the end of a column's name, such as " (bytes)", says about its numbers. */
enum unit {
    UNIT_NONE,
    UNIT_NS,
    UNIT_BYTES,
    UNIT_PERCENT,
    UNIT_BIT_RATE,
};

/* One column, or a part of a nested one. */
struct cells {
    char *name;
    size_t title_length; /* of the name without the unit */
    enum unit unit;
    enum duck_type_id id;
    enum duck_type_id stored; /* differs for a decimal and an enum */
    struct duck_type *type;
    struct cells *members;
    size_t member_count;
    /* In the current batch. */
    const void *data;
    const uint64_t *validity;
};

struct rows {
    struct duck_result *result;
    struct cells *columns;
    size_t column_count;
    struct duck_batch *batch;
    size_t batch_rows;
    size_t row; /* the current one, in the batch */
};

/* Ends the program if a column is of a type that cannot be written. */
void rows_open(struct rows *rows, struct duck_result *result);
void rows_close(struct rows *rows);

/* False at the end, or when the query has failed. */
bool rows_next(struct rows *rows);

bool is_null(const struct cells *cells, size_t row);
bool is_numeric(const struct cells *cells);

/* For people: with units, and "N/A" for NULL. Safe for a terminal. */
void put_readable_cell(struct buffer *out, const struct cells *cells, size_t row);

/* For programs: all digits, times in ISO 8601, nested values as JSON, text as it is, nothing for NULL. */
void put_exact_cell(struct buffer *out, const struct cells *cells, size_t row);

/* The same, escaped. */
void put_escaped_cell(struct buffer *out, const struct cells *cells, size_t row, enum escaping escaping);

/* `escaping` is ESCAPE_JSON or ESCAPE_SCRIPT. */
void put_json_cell(struct buffer *out, const struct cells *cells, size_t row, enum escaping escaping);
void put_json_object(struct buffer *out, const struct cells *members, size_t count, size_t row,
                     enum escaping escaping);

#endif
