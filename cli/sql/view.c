/*
 * jfrc view: the queries of views/. A file's first line is a comment that says what it shows. If that starts
 * with "Form: ", the result is a line for each column.
 */
#include <stdio.h>

#include "select/doubt.h"
#include "sql/engine/embedded.h"
#include "sql/options.h"
#include "support/output.h"

#define FOLDER "views/"
#define FORM_MARK "-- Form: "

static bool is_form(const char *sql)
{
    return strncmp(sql, FORM_MARK, strlen(FORM_MARK)) == 0;
}

/* NULL for a file that is no view. The name ends at a dot. */
static const char *name_of(const struct embedded *file)
{
    return strncmp(file->path, FOLDER, strlen(FOLDER)) == 0 ? file->path + strlen(FOLDER) : NULL;
}

static void list_views(void)
{
    struct buffer out = {0};
    for (const struct embedded *file = embedded_files; file->path; file++) {
        const char *name = name_of(file);
        if (!name)
            continue;
        const char *purpose = file->text + strlen(is_form(file->text) ? FORM_MARK : "-- ");
        put_format(&out, "%-32.*s%.*s\n", (int)strcspn(name, "."), name, (int)strcspn(purpose, "\n"),
                   purpose);
    }
    output_flush(&out);
    buffer_free(&out);
}

static const char *find_view(const char *given)
{
    char nearest[64] = "";
    size_t least = SIZE_MAX;
    for (const struct embedded *file = embedded_files; file->path; file++) {
        char name[sizeof nearest];
        if (!name_of(file) || sscanf(name_of(file), "%63[^.]", name) != 1)
            continue;
        if (strcmp(name, given) == 0)
            return file->text;
        if (name_distance(given, name) < least) {
            least = name_distance(given, name);
            memcpy(nearest, name, sizeof nearest);
        }
    }
    if (least > MAX_SLIPS)
        usage_error("there is no view '%s'; 'jfrc view' lists them", given);
    usage_error("there is no view '%s'; the nearest is %s", given, nearest);
}

/* A recording that does not even declare a type has no events of it. */
static bool show(struct database *database, const char *sql, struct listing *listing)
{
    if (database_run(database, sql, write_listing, listing))
        return true;
    if (!database_missing_table(database)) {
        database_complain(database);
        return false;
    }
    const char *texts[] = {listing->if_empty, "\n"};
    if (listing->layout == LAYOUT_JSON)
        texts[0] = "[\n]";
    for (size_t i = 0; i < 2 && listing->layout != LAYOUT_CSV; i++)
        output_write(texts[i], strlen(texts[i]));
    return true;
}

static int run(int argc, char **argv)
{
    struct database database = {
        .dataset = {.selection = selection_create(), .expected = embedded_text("view-types.txt")}};
    struct listing listing = {.if_empty = "The events for this view were not recorded, or did not happen."};
    bool prints_sql = false;
    for (int option; (option = next_option(argc, argv)) != -1;) {
        if (!take_layout_option(&listing, option) && !take_dataset_option(&database.dataset, option))
            prints_sql = true;
    }
    if (!argv[optind] && prints_sql)
        usage_error("--sql needs the name of a view");
    if (!argv[optind]) {
        list_views();
        dataset_close(&database.dataset);
        return STATUS_OK;
    }
    const char *sql = find_view(argv[optind++]);
    if (prints_sql) {
        output_write(sql, strlen(sql));
        dataset_close(&database.dataset);
        return STATUS_OK;
    }
    if (listing.layout == LAYOUT_TABLE && is_form(sql))
        listing.layout = LAYOUT_FORM;
    return database_close(&database,
                          database_open(&database, input_arguments(argv)) && show(&database, sql, &listing));
}

const struct command view_command = {
    .name = "view",
    .purpose = "Show one of the tables that the JDK's jfr view has",
    .arguments = "[OPTION...] [NAME FILE...]",
    .details = "  --sql              print the view's query instead, for use with jfrc sql\n" LAYOUT_HELP
        DATASET_HELP "\n"
               "Without a name, it lists the views.\n"
               "\n"
               "Examples:\n"
               "  jfrc view gc app.jfr\n"
               "  jfrc view --csv contention-by-site fleet/\n"
               "  jfrc view --sql hot-methods\n",
    .short_options = ":h",
    .options = (const struct option[]){{"sql", no_argument, NULL, 's'}, LAYOUT_OPTIONS, DATASET_OPTIONS, {0}},
    .run = run,
};
