/* The report as one page. */
#ifndef JFRC_CLI_SQL_PAGE_H
#define JFRC_CLI_SQL_PAGE_H

#include "sql/engine/database.h"

/* Writes to the program's output, once the checks have run. False if a query fails. */
bool write_page(struct database *database);

#endif
