/* Makes a dataset's tables known to DuckDB. */
#ifndef JFRC_CLI_SQL_SCAN_H
#define JFRC_CLI_SQL_SCAN_H

#include "sql/engine/duckdb.h"
#include "sql/tables/dataset.h"

/* Outlives the database. */
struct scans {
    struct dataset *dataset;
    struct buffer unknown_table; /* the last name that a query asked for in vain */
};

/*
 * A table's name in a query is replaced by jfr_table(INDEX), and "event_types" by jfr_types(). So no name
 * from a recording is ever part of a statement.
 */
void scans_register(struct scans *scans, struct duck_database *database, struct duck_connection *connection);

#endif
