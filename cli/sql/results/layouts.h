/* Writes a query's result to the program's output. */
#ifndef JFRC_CLI_SQL_LAYOUTS_H
#define JFRC_CLI_SQL_LAYOUTS_H

#include "sql/results/cells.h"

enum layout {
    LAYOUT_TABLE,
    LAYOUT_FORM, /* a line for each column */
    LAYOUT_CSV,
    LAYOUT_JSON,
};

struct listing {
    enum layout layout;
    const char *if_empty; /* a line in place of a table or a form without rows, or NULL */
    bool is_to_file;      /* the output was opened with a path */
    uint64_t row_count;   /* of those written */
};

/* A result_fn whose context is a struct listing. */
void write_listing(void *context, struct duck_result *result);

#endif
