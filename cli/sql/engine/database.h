/* DuckDB, in memory, with the tables of a command's recordings. */
#ifndef JFRC_CLI_SQL_DATABASE_H
#define JFRC_CLI_SQL_DATABASE_H

#include "sql/engine/scan.h"

/* Starts zeroed, but for what struct dataset allows. */
struct database {
    struct dataset dataset;
    struct scans scans;
    struct duck_database *handle;
    struct duck_connection *connection;
    int status;          /* of opening the dataset */
    struct buffer error; /* of the last run, if it failed */
};

/* Reads the result, which may still be under way, to its end. */
typedef void result_fn(void *context, struct duck_result *result);

/* False if the inputs cannot be used, which has then been said. Close it in either case. */
bool database_open(struct database *database, char **inputs);

/* Returns the program's exit status. */
int database_close(struct database *database, bool is_done);

/* Runs the statements of `sql` until one fails. `take`, if any, gets the last one's result if it has rows. */
bool database_run(struct database *database, const char *sql, result_fn *take, void *context);

/* After a run that failed: the name of the table that it lacked, if that was the cause. */
const char *database_missing_table(struct database *database);

/* Prints why a run failed. */
void database_complain(struct database *database);

#endif
