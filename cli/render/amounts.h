/* Numbers with a unit, for people, and tables of them. */
#ifndef JFRC_CLI_AMOUNTS_H
#define JFRC_CLI_AMOUNTS_H

#include "select/literals.h"
#include "support/buffer.h"

/* Such as "12.3 ms", "1.5 MB", "80.00%" or "4711". */
void put_amount(struct buffer *out, long double amount, enum dimension dimension);

/* Starts zeroed but for the count of columns. The last is aligned to the left, the others to the right. */
struct table {
    size_t column_count;
    struct buffer cells; /* each ends with a NUL */
};

/* A cell is what was put in `cells` since the one before. */
void table_end_cell(struct table *table);
void table_put_text(struct table *table, const char *text);
void table_put_amount(struct table *table, long double amount, enum dimension dimension);

/* Appends the rows to `out`, and frees the table. */
void table_finish(struct table *table, struct buffer *out);

#endif
