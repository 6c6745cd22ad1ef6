/* jfrc sql: a query over the event types of any number of recordings. */
#include <strings.h>
#include <unistd.h>

#include "sql/options.h"

/* DuckDB lists only tables that were created, and ours are found by name when a query asks for them. */
static const char *translate(const char *query)
{
    size_t length = strlen("SHOW TABLES");
    bool lists_tables =
        strncasecmp(query, "SHOW TABLES", length) == 0 && !query[length + strspn(query + length, "; \n")];
    return lists_tables ? "SELECT name, label FROM event_types ORDER BY name" : query;
}

/* A query that starts with a comment, as the views do, is no option. A space before it tells getopt so. */
static void shield_comment(int argc, char **argv, struct buffer *copy)
{
    for (int i = 1; i < argc && copy->size == 0; i++) {
        if (strncmp(argv[i], "-- ", 3) == 0) {
            put_format(copy, " %s", argv[i]);
            buffer_text(copy);
            argv[i] = copy->data;
        }
    }
}

static int run(int argc, char **argv)
{
    struct database database = {.dataset.selection = selection_create()};
    struct listing listing = {0};
    struct buffer shielded = {0};
    shield_comment(argc, argv, &shielded);
    for (int option; (option = next_option(argc, argv)) != -1;) {
        if (!take_layout_option(&listing, option))
            take_dataset_option(&database.dataset, option);
    }
    if (!argv[optind])
        usage_error("no query is given");
    const char *query = argv[optind++];
    if (access(query, F_OK) == 0)
        usage_error("the query comes before the files, and '%s' is a file", query);

    bool is_done = database_open(&database, input_arguments(argv));
    if (is_done && !(is_done = database_run(&database, translate(query), write_listing, &listing)))
        database_complain(&database);
    buffer_free(&shielded);
    return database_close(&database, is_done);
}

const struct command sql_command = {
    .name = "sql",
    .purpose = "Run an SQL query, in which each event type is a table",
    .arguments = "[OPTION...] QUERY FILE...",
    .details = LAYOUT_HELP DATASET_HELP
    "\n"
    "The dialect is DuckDB's. Each row also has its file, host and pid. The table\n"
    "'events' has the events of all types. 'man jfrc-sql' describes the columns.\n"
    "\n"
    "Examples:\n"
    "  jfrc sql 'SHOW TABLES' app.jfr\n"
    "  jfrc sql 'DESCRIBE \"jdk.GarbageCollection\"' app.jfr\n"
    "  jfrc sql 'SELECT file, max(longestPause) FROM \"jdk.GarbageCollection\" GROUP BY 1' *.jfr\n",
    .short_options = ":h",
    .options = (const struct option[]){LAYOUT_OPTIONS, DATASET_OPTIONS, {0}},
    .run = run,
};
