/* jfrc report: what is wrong in the recordings, as text or as a page. The checks are in report/findings/. */
#include "sql/engine/embedded.h"
#include "sql/options.h"
#include "sql/report/page.h"
#include "sql/report/template.h"
#include "support/output.h"

#define CHECKS "report/findings/"

static bool run_checks(struct database *database)
{
    bool is_done = database_run(database, embedded_text("report/prepare.sql"), NULL, NULL);
    for (const struct embedded *file = embedded_files; is_done && file->path; file++) {
        if (strncmp(file->path, CHECKS, strlen(CHECKS)) == 0)
            is_done = database_run(database, file->text, NULL, NULL);
    }
    return is_done;
}

static bool write_text(struct database *database)
{
    static const struct section sections[] = {
        {.query = "report/about.sql", .row = "$0: $1.\n"},
        {"report/ranking.sql", "\n$#. [$0] $1\n$[   In $2.\n$]   $3\n   Try: $4\n",
         "\nNo findings among what was recorded.\n"},
        {.query = "report/coverage.sql", .row = "\n$0: $2"},
    };
    struct buffer out = {0};
    bool is_done = true;
    for (size_t i = 0; is_done && i < sizeof sections / sizeof *sections; i++)
        is_done = put_section(&out, database, &sections[i], ESCAPE_LINE);
    put(&out, selection_narrows(database->dataset.selection) ? "\n\nOnly the selected events were examined.\n"
                                                             : "\n");
    progress_stop();
    if (is_done)
        output_flush(&out);
    buffer_free(&out);
    return is_done;
}

static int run(int argc, char **argv)
{
    struct database database = {.dataset = {.selection = selection_create(),
                                            .keeps_settings = true,
                                            .expected = embedded_text("report/types.txt")}};
    const char *path = NULL;
    for (int option; (option = next_option(argc, argv)) != -1;) {
        if (!take_dataset_option(&database.dataset, option))
            option_text("-o", &path);
    }
    if (path && has_ending(path, NOT_HTML_ENDINGS))
        usage_error("the report is an HTML page, which '%s' does not name", path);
    bool is_done = database_open(&database, input_arguments(argv));
    if (is_done && path)
        output_open(path, false);
    if (is_done && !(is_done = run_checks(&database) && (path ? write_page : write_text)(&database)))
        database_complain(&database);
    return output_close(database_close(&database, is_done));
}

const struct command report_command = {
    .name = "report",
    .purpose = "Say what is wrong in the recordings, as text or as a page",
    .arguments = "[OPTION...] FILE...",
    .details = "  -o, --output OUT   write one self-contained HTML page, which also has charts\n"
               "                     and flame graphs; - is standard output\n" DATASET_HELP "\n"
               "Examples:\n"
               "  jfrc report app.jfr\n"
               "  jfrc report --from -10m -o report.html app.jfr\n",
    .short_options = ":ho:",
    .options = (const struct option[]){{"output", required_argument, NULL, 'o'}, DATASET_OPTIONS, {0}},
    .run = run,
};
