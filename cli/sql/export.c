/* jfrc export: a folder of Parquet or CSV files for each event type. */
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

#include "sql/options.h"
#include "support/output.h"
#include "support/temporary.h"

enum {
    MAX_FOLDER_NAME = 200,
};

struct export_run {
    struct database database;
    const char *folder;
    bool is_csv;
    struct buffer tables; /* of pointers: those that have events in the current parts */
    char file_name[64];
};

/* Also the folders above it. Other hosts may be making the same ones. */
static void make_folder(const char *path)
{
    char *copy = allocated(strdup(path));
    for (char *end = copy; end;) {
        if ((end = strchr(end + 1, '/')))
            *end = '\0';
        struct stat about;
        if (mkdir(copy, 0777) != 0 && (errno != EEXIST || stat(copy, &about) != 0 || !S_ISDIR(about.st_mode)))
            die("cannot make the folder %s: %s", copy, strerror(errno));
        if (end)
            *end = '/';
    }
    free(copy);
}

/*
 * A name from a recording must stay one folder, and one that Spark neither hides ("_" or "." first), nor
 * takes for a partition ("=") or a pattern. So all else is written as %XX.
 */
static void put_folder_name(struct buffer *out, const char *name)
{
    size_t start = out->size;
    for (const unsigned char *at = (const void *)name; *at; at++) {
        if (*at < 0x80 && (isalnum(*at) || (out->size > start && strchr("._-$", *at))))
            put_char(out, (char)*at);
        else
            put_format(out, "%%%02X", *at);
    }
    if (out->size == start || out->size - start > MAX_FOLDER_NAME) {
        out->size = out->size == start ? start : start + MAX_FOLDER_NAME;
        put_format(out, "%%%%%016" PRIx64, (uint64_t)XXH3_64bits(name, strlen(name)));
    }
}

/*
 * The same input gets the same name, so an export that is run again replaces its files, even if the recording
 * has grown since. Other inputs get other names, so hosts can share the folder.
 */
static void name_file(struct export_run *run)
{
    const struct dataset *dataset = &run->database.dataset;
    const struct part *first = dataset->parts[dataset->first_part];
    struct buffer identity = {0};
    put_format(&identity, "%s\n%s\n%" PRId64 "\n%" PRId64 "\n%" PRId64 "\n%zu", first->file,
               first->host ? first->host : "", first->pid, first->details.clock.start_ns,
               first->details.clock.start_ticks, first->ordinal);
    put_bytes(&identity, dataset->selection_text.data, dataset->selection_text.size);
    struct tm calendar = {0};
    gmtime_r(&(time_t){first->details.clock.start_ns / 1000000000}, &calendar);
    size_t length = strftime(run->file_name, sizeof run->file_name, "%Y%m%dT%H%M%SZ", &calendar);
    snprintf(run->file_name + length, sizeof run->file_name - length, "-%016" PRIx64 ".%s",
             (uint64_t)XXH3_64bits(identity.data, identity.size), run->is_csv ? "csv" : "parquet");
    buffer_free(&identity);
}

static void note_tables(void *context, struct duck_result *result)
{
    struct export_run *run = context;
    struct rows rows;
    struct buffer name = {0};
    for (rows_open(&rows, result); rows_next(&rows); name.size = 0) {
        put_exact_cell(&name, rows.columns, rows.row);
        const struct event_table *table = catalog_get(&run->database.dataset.catalog, buffer_text(&name));
        if (!table)
            die("the name of the event type '%s' is not valid text", buffer_text(&name));
        put_bytes(&run->tables, &table, sizeof(void *));
    }
    buffer_free(&name);
    rows_close(&rows);
}

/* DuckDB writes to a file that has no name, so that no path is ever SQL and nothing is left if it fails. */
static bool write_parquet(struct export_run *run, const struct event_table *table)
{
    int scratch = temporary_create();
    struct buffer text = {0};
    put_format(&text,
               "COPY (FROM jfr_table(%" PRId64 ")) TO '/proc/self/fd/%d' "
               "(FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE_BYTES '16MB', USE_TMP_FILE false)",
               table->index, scratch);
    bool is_done = database_run(&run->database, buffer_text(&text), NULL, NULL);
    char block[64 * 1024];
    for (ssize_t count; is_done && (count = read(scratch, block, sizeof block)) != 0;) {
        if (count < 0)
            die("cannot read a temporary file: %s", strerror(errno));
        output_write(block, (size_t)count);
    }
    close(scratch);
    buffer_free(&text);
    return is_done;
}

static bool write_csv(struct export_run *run, const struct event_table *table)
{
    char sql[64];
    snprintf(sql, sizeof sql, "FROM jfr_table(%" PRId64 ")", table->index);
    return database_run(&run->database, sql, write_listing,
                        &(struct listing){.layout = LAYOUT_CSV, .is_to_file = true});
}

static bool export_table(struct export_run *run, const struct event_table *table)
{
    struct buffer path = {0};
    put_format(&path, "%s/", run->folder);
    put_folder_name(&path, table->name);
    make_folder(buffer_text(&path));
    put_format(&path, "/%s", run->file_name);
    output_open(buffer_text(&path), false);
    bool is_done = (run->is_csv ? write_csv : write_parquet)(run, table);
    output_close(is_done ? STATUS_OK : STATUS_FAILED);
    buffer_free(&path);
    return is_done;
}

/* A few chunks at a time, so that each is read once however many types it has. */
static bool export_all(struct export_run *run)
{
    make_folder(run->folder);
    struct cursor cursor = {0};
    bool is_done =
        run->is_csv || database_run(&run->database, "SET preserve_insertion_order = false", NULL, NULL);
    while (is_done && dataset_narrow(&run->database.dataset, &cursor)) {
        name_file(run);
        run->tables.size = 0;
        is_done =
            database_run(&run->database, "SELECT DISTINCT eventType FROM jfr_table(-1)", note_tables, run);
        for (size_t i = 0; is_done && i < run->tables.size / sizeof(void *); i++)
            is_done = export_table(run, ((const struct event_table **)(void *)run->tables.data)[i]);
    }
    if (!is_done)
        database_complain(&run->database);
    cursor_free(&cursor);
    buffer_free(&run->tables);
    return is_done;
}

static int run_export(int argc, char **argv)
{
    struct export_run run = {
        .database.dataset = {.selection = selection_create(), .catalog.is_for_export = true}};
    for (int option; (option = next_option(argc, argv)) != -1;) {
        if (option == 'o')
            option_text("-o", &run.folder);
        else if (!take_dataset_option(&run.database.dataset, option))
            run.is_csv = option_choice("--format", (const char *[]){"parquet", "csv", NULL});
    }
    if (!run.folder || strcmp(run.folder, "-") == 0)
        usage_error("no folder is given with -o");
    return database_close(&run.database,
                          database_open(&run.database, input_arguments(argv)) && export_all(&run));
}

const struct command export_command = {
    .name = "export",
    .purpose = "Write a folder of Parquet or CSV files for each event type",
    .arguments = "[OPTION...] -o DIR FILE...",
    .details = "  -o, --output DIR   gets DIR/TYPE/*.parquet; many hosts can write into one\n"
               "  --format FORMAT    parquet (the default) or csv\n" DATASET_HELP "\n"
               "Examples:\n"
               "  jfrc export --format parquet --host \"$(hostname)\" -o /data/jfr app.jfr\n"
               "  jfrc export --format csv -o tables app.jfr\n",
    .short_options = ":ho:",
    .options = (const struct option[]){{"output", required_argument, NULL, 'o'},
                                       {"format", required_argument, NULL, 'f'},
                                       DATASET_OPTIONS,
                                       {0}},
    .run = run_export,
};
