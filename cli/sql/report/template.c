#include "sql/report/template.h"

#include "sql/engine/embedded.h"
#include "sql/results/cells.h"

struct writing {
    struct buffer *out;
    const struct section *section;
    enum escaping escaping;
};

static void put_row(const struct writing *writing, const struct rows *rows, size_t number)
{
    for (const char *at = writing->section->row; *at; at++) {
        if (*at != '$')
            put_char(writing->out, *at);
        else if (*++at == '#')
            put_format(writing->out, "%zu", number);
        else if (*at == '*')
            put_json_object(writing->out, rows->columns, rows->column_count, rows->row, ESCAPE_SCRIPT);
        else if (*at == '[' && is_null(&rows->columns[strchr(at, '$')[1] - '0'], rows->row))
            at = strstr(at, "$]") + 1;
        else if (*at != '[' && *at != ']')
            put_escaped_cell(writing->out, &rows->columns[*at - '0'], rows->row, writing->escaping);
    }
}

static void put_rows(void *context, struct duck_result *result)
{
    const struct writing *writing = context;
    struct rows rows;
    size_t count = 0;
    for (rows_open(&rows, result); rows_next(&rows);)
        put_row(writing, &rows, ++count);
    if (count == 0 && writing->section->if_empty)
        put(writing->out, writing->section->if_empty);
    rows_close(&rows);
}

bool put_section(struct buffer *out, struct database *database, const struct section *section,
                 enum escaping escaping)
{
    return database_run(database, embedded_text(section->query), put_rows,
                        &(struct writing){out, section, escaping});
}
