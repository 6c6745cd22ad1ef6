#include "sql/engine/database.h"

#include <stdlib.h>

#include "select/doubt.h"
#include "sql/engine/embedded.h"
#include "support/filter.h"
#include "support/message.h"

static const char *const settings[][2] = {
    {"autoinstall_known_extensions", "false"},
    {"autoload_known_extensions", "false"},
    {"allow_community_extensions", "false"},
    {"custom_extension_repository", "/nonexistent"},
    {"autoinstall_extension_repository", "/nonexistent"},
    {"temp_directory", ""},
};

/* DuckDB takes longer to start than most recordings take to survey, so the two go side by side. */
static void *start(void *context)
{
    struct database *database = context;
    struct duck_config *config;
    duckdb.create_config(&config);
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++) {
        if (duckdb.set_config(config, settings[i][0], settings[i][1]) != 0)
            die("DuckDB %s lacks the setting %s", duckdb.library_version(), settings[i][0]);
    }
    char *error = NULL;
    if (duckdb.open_ext(NULL, &database->handle, config, &error) != 0 ||
        duckdb.connect(database->handle, &database->connection) != 0)
        die("DuckDB does not start: %s", error ? error : "no connection");
    duckdb.destroy_config(&config);
    if (!database_run(database, embedded_text("engine/macros.sql"), NULL, NULL))
        die("DuckDB %s does not start: %s", duckdb.library_version(), buffer_text(&database->error));
    return NULL;
}

bool database_open(struct database *database, char **inputs)
{
    duckdb_load();
    pthread_t starter;
    int error = pthread_create(&starter, NULL, start, database);
    if (error)
        die("cannot start a thread: %s", strerror(error));
    database->status = dataset_open(&database->dataset, inputs);
    pthread_join(starter, NULL);
    database->scans.dataset = &database->dataset;
    scans_register(&database->scans, database->handle, database->connection);
    return database->status == STATUS_OK;
}

int database_close(struct database *database, bool is_done)
{
    duckdb.disconnect(&database->connection);
    duckdb.close(&database->handle);
    buffer_free(&database->error);
    buffer_free(&database->scans.unknown_table);
    dataset_close(&database->dataset);
    if (database->status != STATUS_OK)
        return database->status;
    return !is_done ? STATUS_FAILED : database->dataset.is_incomplete ? STATUS_INCOMPLETE : STATUS_OK;
}

/*
 * If another thread meets the error, DuckDB may report of a streaming result only that it was interrupted.
 * Run by one thread, the statement gives the cause.
 */
static void find_cause(struct database *database, struct duck_statement *statement)
{
    struct duck_result result = {0};
    if (database_run(database, "SET threads = 1", NULL, NULL) &&
        duckdb.execute_prepared_streaming(statement, &result) == 0) {
        for (struct duck_batch *batch; (batch = duckdb.fetch_chunk(result));)
            duckdb.destroy_data_chunk(&batch);
    }
    put(&database->error,
        duckdb.result_error(&result) ? duckdb.result_error(&result) : "the query was interrupted");
    duckdb.destroy_result(&result);
}

static void execute(struct database *database, struct duck_statement *statement, result_fn *take,
                    void *context)
{
    int type = duckdb.prepared_statement_type(statement);
    if (type == DUCK_STATEMENT_LOAD) {
        put(&database->error, "jfrc neither installs nor loads extensions of DuckDB");
        return;
    }
    struct duck_result result = {0};
    bool streams = take && type == DUCK_STATEMENT_SELECT;
    int failed = (streams ? duckdb.execute_prepared_streaming : duckdb.execute_prepared)(statement, &result);
    if (!failed && take && duckdb.result_return_type(result) == DUCK_RESULT_ROWS)
        take(context, &result);
    const char *error = duckdb.result_error(&result);
    bool lacks_cause = streams && error && strncmp(error, "INTERRUPT", strlen("INTERRUPT")) == 0;
    if ((failed || error) && !lacks_cause)
        put(&database->error, error ? error : "the statement failed");
    duckdb.destroy_result(&result);
    if (lacks_cause)
        find_cause(database, statement);
}

bool database_run(struct database *database, const char *sql, result_fn *take, void *context)
{
    database->error.size = database->scans.unknown_table.size = 0;
    struct duck_script *script;
    uint64_t count = duckdb.extract_statements(database->connection, sql, &script);
    const char *error = count == 0 ? duckdb.extract_statements_error(script) : NULL;
    if (count == 0)
        put(&database->error, error ? error : "the query is empty");
    for (uint64_t i = 0; i < count && database->error.size == 0; i++) {
        struct duck_statement *statement;
        if (duckdb.prepare_extracted_statement(database->connection, script, i, &statement) != 0)
            put(&database->error, duckdb.prepare_error(statement));
        else
            execute(database, statement, i + 1 == count ? take : NULL, context);
        duckdb.destroy_prepare(&statement);
    }
    duckdb.destroy_extracted(&script);
    return database->error.size == 0;
}

const char *database_missing_table(struct database *database)
{
    bool is_cause =
        database->scans.unknown_table.size > 0 && strstr(buffer_text(&database->error), "does not exist");
    return is_cause ? buffer_text(&database->scans.unknown_table) : NULL;
}

static void complain_of_table(const struct catalog *catalog, const char *given)
{
    const char *nearest = NULL;
    size_t least = strlen(given) / 2;
    for (size_t i = 0; i < catalog->table_count; i++) {
        size_t distance = name_distance(simple_name(given), simple_name(catalog->tables[i]->name));
        if (distance <= least) {
            least = distance;
            nearest = catalog->tables[i]->name;
        }
    }
    if (nearest)
        message("there is no table '%s'; the nearest is \"%s\", and 'SHOW TABLES' lists all", given, nearest);
    else
        message("there is no table '%s'; 'SHOW TABLES' lists the event types", given);
}

void database_complain(struct database *database)
{
    if (database_missing_table(database)) {
        complain_of_table(&database->dataset.catalog, database_missing_table(database));
        return;
    }
    if (strstr(buffer_text(&database->error), "'sum(INTERVAL)'")) {
        message("DuckDB does not add up intervals; each has a twin in nanoseconds, as in sum(duration_ns)");
        return;
    }
    char *copy = allocated(strdup(buffer_text(&database->error)));
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
        if (*line)
            message("%s", line + strspn(line, "\t"));
    }
    free(copy);
}
