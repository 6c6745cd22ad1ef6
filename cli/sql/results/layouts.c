#include "sql/results/layouts.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

#include "support/message.h"
#include "support/output.h"

enum {
    MEASURED_BYTES = 4 << 20, /* a table's columns are as wide as this much of it needs */
    GAP = 2,
    LEAST_CUT_WIDTH = 23, /* that of a timestamp */
    MOST_PADDING = 200,
};

/* The bar would be in the way of the output, which may reach the same terminal through a pipe. */
static void flush(struct buffer *out, const struct listing *listing, bool is_last)
{
    if (!is_last && out->size < 64 * 1024)
        return;
    if (!listing->is_to_file)
        progress_stop();
    output_flush(out);
}

static bool has_failed(const struct rows *rows)
{
    return duckdb.result_error(rows->result) != NULL;
}

/* Text that a spreadsheet would take for a formula gets an apostrophe before it. */
static void put_csv_field(struct buffer *out, const char *text, size_t length, bool is_text,
                          bool is_on_screen)
{
    size_t first = 0;
    while (first < length && (text[first] == ' ' || text[first] == '\n'))
        first++;
    bool is_formula = is_text && first < length && text[first] && strchr("=+-@\t\r", text[first]);
    bool is_quoted = is_formula || (is_text && length == 0);
    for (size_t i = 0; i < length && !is_quoted; i++)
        is_quoted = text[i] == '"' || text[i] == ',' || text[i] == ';' || (unsigned char)text[i] < ' ';
    put(out, is_formula ? "\"'" : is_quoted ? "\"" : "");
    for (const char *end = text + length, *quote; text < end; text = quote ? quote + 1 : end) {
        quote = memchr(text, '"', (size_t)(end - text));
        size_t plain = (size_t)((quote ? quote : end) - text);
        if (is_on_screen)
            put_escaped(out, ESCAPE_LINES, text, plain);
        else
            put_bytes(out, text, plain);
        put(out, quote ? "\"\"" : "");
    }
    put(out, is_quoted ? "\"" : "");
}

static void write_csv(struct listing *listing, struct rows *rows, struct buffer *out)
{
    bool is_on_screen = !listing->is_to_file && isatty(STDOUT_FILENO);
    for (size_t i = 0; i < rows->column_count; i++) {
        put_csv_field(out, rows->columns[i].name, strlen(rows->columns[i].name), true, is_on_screen);
        put_char(out, i + 1 < rows->column_count ? ',' : '\n');
    }
    struct buffer cell = {0};
    for (; rows_next(rows); listing->row_count++) {
        for (size_t i = 0; i < rows->column_count; i++) {
            const struct cells *column = &rows->columns[i];
            cell.size = 0;
            put_exact_cell(&cell, column, rows->row);
            bool is_text = column->id == DUCK_VARCHAR || column->id == DUCK_ENUM;
            if (!is_null(column, rows->row))
                put_csv_field(out, buffer_text(&cell), cell.size, is_text, is_on_screen);
            put_char(out, i + 1 < rows->column_count ? ',' : '\n');
        }
        flush(out, listing, false);
    }
    buffer_free(&cell);
}

/* A query that fails half way leaves the array open, so that no program takes it for whole. */
static void write_json(struct listing *listing, struct rows *rows, struct buffer *out)
{
    put_char(out, '[');
    for (; rows_next(rows); listing->row_count++) {
        put(out, listing->row_count ? ",\n" : "\n");
        put_json_object(out, rows->columns, rows->column_count, rows->row, ESCAPE_JSON);
        flush(out, listing, false);
    }
    put(out, has_failed(rows) ? "\n" : "\n]\n");
}

static void write_form(struct listing *listing, struct rows *rows, struct buffer *out)
{
    for (; rows_next(rows); listing->row_count++) {
        put(out, listing->row_count ? "\n" : "");
        for (size_t i = 0; i < rows->column_count; i++) {
            put_escaped(out, ESCAPE_LINE, rows->columns[i].name, rows->columns[i].title_length);
            put(out, ": ");
            put_readable_cell(out, &rows->columns[i], rows->row);
            put_char(out, '\n');
        }
    }
}

/* The columns that `text` takes on a terminal, up to `most`, and in `length` its bytes that fit. */
static size_t measure(const char *text, size_t most, size_t *length)
{
    size_t width = 0;
    for (*length = 0; text[*length];) {
        wchar_t character = (unsigned char)text[*length];
        int bytes = character < 0x80 ? 1 : mbtowc(&character, text + *length, 4);
        int columns = bytes > 1 && wcwidth(character) >= 0 ? wcwidth(character) : 1;
        if (width + (size_t)columns > most)
            break;
        width += (size_t)columns;
        *length += bytes > 0 ? (size_t)bytes : 1;
    }
    return width;
}

struct grid {
    const struct rows *rows;
    struct buffer texts; /* of the cells that are not yet written, each with a NUL after it */
    size_t *widths;
    bool cuts;
};

static void add_row(struct grid *grid, bool is_header, bool is_measured)
{
    for (size_t i = 0; i < grid->rows->column_count; i++) {
        const struct cells *column = &grid->rows->columns[i];
        size_t start = grid->texts.size;
        if (is_header)
            put_escaped(&grid->texts, ESCAPE_LINE, column->name, column->title_length);
        else
            put_readable_cell(&grid->texts, column, grid->rows->row);
        put_char(&grid->texts, '\0');
        size_t length;
        size_t width = is_measured ? measure(grid->texts.data + start, SIZE_MAX, &length) : 0;
        if (width > grid->widths[i])
            grid->widths[i] = width;
    }
}

/* On a terminal the widest text gives way first. Elsewhere nothing is cut. */
static void fit_widths(struct grid *grid)
{
    struct winsize screen;
    grid->cuts = ioctl(STDOUT_FILENO, TIOCGWINSZ, &screen) == 0 && screen.ws_col > 0;
    size_t count = grid->rows->column_count;
    size_t most = grid->cuts ? screen.ws_col : MOST_PADDING;
    for (; grid->cuts && most > LEAST_CUT_WIDTH; most--) {
        size_t total = 0;
        for (size_t i = 0; i < count; i++)
            total += (grid->widths[i] < most ? grid->widths[i] : most) + (i ? GAP : 0);
        if (total <= screen.ws_col)
            break;
    }
    for (size_t i = 0; i < count; i++) {
        if (grid->widths[i] > most && !is_numeric(&grid->rows->columns[i]))
            grid->widths[i] = most;
    }
}

/* Returns what follows the row's texts. */
static const char *put_row(struct buffer *out, const struct grid *grid, const char *text)
{
    for (size_t i = 0; i < grid->rows->column_count; i++, text += strlen(text) + 1) {
        const struct cells *column = &grid->rows->columns[i];
        bool is_right = is_numeric(column) || column->id == DUCK_INTERVAL;
        size_t length;
        size_t width = measure(text, SIZE_MAX, &length);
        bool is_cut =
            grid->cuts && !is_right && width > grid->widths[i] && grid->widths[i] >= LEAST_CUT_WIDTH;
        if (is_cut)
            width = measure(text, grid->widths[i] - 3, &length) + 3;
        size_t padding = width < grid->widths[i] ? grid->widths[i] - width : 0;
        put_repeated(out, ' ', (i ? GAP : 0) + (is_right ? padding : 0));
        put_bytes(out, text, length);
        put(out, is_cut ? "..." : "");
        put_repeated(out, ' ', is_right || i + 1 == grid->rows->column_count ? 0 : padding);
    }
    put_char(out, '\n');
    return text;
}

static void write_table(struct listing *listing, struct rows *rows, struct buffer *out)
{
    struct grid grid = {.rows = rows, .widths = allocated(calloc(rows->column_count + 1, sizeof(size_t)))};
    add_row(&grid, true, true);
    bool has_more = true;
    for (; grid.texts.size < MEASURED_BYTES && (has_more = rows_next(rows)); listing->row_count++)
        add_row(&grid, false, true);
    fit_widths(&grid);
    if (listing->row_count > 0 || (!listing->if_empty && !has_failed(rows))) {
        const char *text = put_row(out, &grid, buffer_text(&grid.texts));
        for (size_t i = 0; i < rows->column_count; i++) {
            put_repeated(out, '-', grid.widths[i]);
            put(out, i + 1 < rows->column_count ? "  " : "\n");
        }
        for (uint64_t row = 0; row < listing->row_count; row++, flush(out, listing, false))
            text = put_row(out, &grid, text);
    }
    for (; has_more && rows_next(rows); listing->row_count++, flush(out, listing, false)) {
        grid.texts.size = 0;
        add_row(&grid, false, false);
        put_row(out, &grid, buffer_text(&grid.texts));
    }
    buffer_free(&grid.texts);
    free(grid.widths);
}

void write_listing(void *context, struct duck_result *result)
{
    static void (*const writers[])(struct listing *, struct rows *,
                                   struct buffer *) = {[LAYOUT_TABLE] = write_table,
                                                       [LAYOUT_FORM] = write_form,
                                                       [LAYOUT_CSV] = write_csv,
                                                       [LAYOUT_JSON] = write_json};
    struct listing *listing = context;
    struct rows rows;
    struct buffer out = {0};
    rows_open(&rows, result);
    writers[listing->layout](listing, &rows, &out);
    if (listing->row_count == 0 && listing->if_empty && listing->layout <= LAYOUT_FORM && !has_failed(&rows))
        put_format(&out, "%s\n", listing->if_empty);
    flush(&out, listing, true);
    buffer_free(&out);
    rows_close(&rows);
}
