#include "render/amounts.h"

#include <math.h>
#include <stdlib.h>

#include "render/numbers.h"
#include "render/times.h"

static void put_duration(struct buffer *out, long double ns)
{
    ns = roundl(ns);
    long double seconds = floorl(ns / 1e9L);
    struct jfrc_time time = {saturated(seconds), 0};
    if (fabsl(seconds) < 1e9L)
        time.nanos = (int32_t)(ns - seconds * 1e9L);
    put_readable_duration(out, time, false);
}

static void put_size(struct buffer *out, long double bytes)
{
    const char *prefix = " kMGTPE";
    for (; fabsl(bytes) >= 1024 && prefix[1]; prefix++)
        bytes /= 1024;
    put_format(out, "%.*Lf %.*sB", *prefix != ' ', bytes, *prefix != ' ', prefix);
}

void put_amount(struct buffer *out, long double amount, enum dimension dimension)
{
    if (dimension == DIMENSION_TIME)
        put_duration(out, amount);
    else if (dimension == DIMENSION_BYTES)
        put_size(out, amount);
    else if (dimension == DIMENSION_SHARE)
        put_format(out, "%.2Lf%%", 100 * amount);
    else if (fabsl(amount) < 1e20L && (amount == roundl(amount) || fabsl(amount) >= 1e4L))
        put_format(out, "%.0Lf", amount);
    else
        put_format(out, "%.4Lg", amount);
}

void table_end_cell(struct table *table)
{
    put_char(&table->cells, '\0');
}

void table_put_text(struct table *table, const char *text)
{
    put(&table->cells, text);
    table_end_cell(table);
}

void table_put_amount(struct table *table, long double amount, enum dimension dimension)
{
    put_amount(&table->cells, amount, dimension);
    table_end_cell(table);
}

void table_finish(struct table *table, struct buffer *out)
{
    const char *cells = table->cells.data;
    size_t *widths = allocated(calloc(table->column_count, sizeof *widths));
    for (size_t at = 0, index = 0; at < table->cells.size; at += strlen(cells + at) + 1, index++) {
        size_t *width = &widths[index % table->column_count];
        *width = strlen(cells + at) > *width ? strlen(cells + at) : *width;
    }
    for (size_t at = 0, index = 0; at < table->cells.size; at += strlen(cells + at) + 1, index++) {
        size_t column = index % table->column_count;
        bool is_last = column + 1 == table->column_count;
        put_repeated(out, ' ', is_last ? 0 : widths[column] - strlen(cells + at));
        put(out, cells + at);
        put(out, is_last ? "\n" : widths[column] ? "  " : "");
    }
    free(widths);
    buffer_free(&table->cells);
}
