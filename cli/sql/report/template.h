/* Writes the rows of one of the report's queries through a template. */
#ifndef JFRC_CLI_SQL_TEMPLATE_H
#define JFRC_CLI_SQL_TEMPLATE_H

#include "sql/engine/database.h"
#include "support/escape.h"

struct section {
    const char *query; /* the path of an embedded file */
    /* For each row. $0 to $9 are its columns, $# is its number, and $* is all of it in JSON. Text from "$["
     * to
     * "$]" is left out if the first column in it is NULL. */
    const char *row;
    const char *if_empty;
};

/* False if the query fails. */
bool put_section(struct buffer *out, struct database *database, const struct section *section,
                 enum escaping escaping);

#endif
