/* jfrc flame: all sampled stacks, as a page or for other tools. */
#include "command.h"
#include "profile/profile.h"
#include "support/output.h"
#include "support/recordings.h"

enum format {
    FORMAT_HTML,
    FORMAT_COLLAPSED,
    FORMAT_PPROF,
    FORMAT_SVG,
    FORMAT_BY_NAME,
};

static void *read_chunk(const void *context, struct jfrc_chunk *chunk)
{
    return profile_of_chunk(&((const struct profile *)context)->query, chunk);
}

static void add_chunk(void *context, const char *name, struct jfrc_chunk *chunk, void *part)
{
    (void)name;
    (void)chunk;
    profile_absorb(context, part);
}

static enum format format_of(const char *path)
{
    if (has_ending(path, ".collapsed .folded"))
        return FORMAT_COLLAPSED;
    if (has_ending(path, ".pprof .pb.gz"))
        return FORMAT_PPROF;
    if (has_ending(path, ".svg"))
        return FORMAT_SVG;
    if (has_ending(path, NOT_HTML_ENDINGS))
        usage_error("'%s' would not be what its name says; end it in .html, .svg, .collapsed or .pprof, or "
                    "give --format",
                    path);
    return FORMAT_HTML;
}

static int run(int argc, char **argv)
{
    struct profile profile = {.query.selection = selection_create()};
    const char *path = NULL;
    enum format format = FORMAT_BY_NAME;
    for (int option; (option = next_option(argc, argv)) != -1;) {
        optarg = sample_query_alias(&profile.query, option, optarg);
        if (option == 'o')
            option_text("-o", &path);
        else if (selection_option(profile.query.selection, option))
            sample_query_note(&profile.query, option, optarg);
        else if (option == 'l')
            profile.query.names_lines = true;
        else if (option == 'y')
            option_symbols();
        else if (option == 'w')
            option_text("--weight", &profile.query.weight);
        else
            format = (enum format)option_choice("--format",
                                                (const char *[]){"html", "collapsed", "pprof", "svg", NULL});
    }
    if (!path)
        usage_error("no output is given with -o");
    if (format == FORMAT_BY_NAME)
        format = format_of(path);
    sample_query_finish(&profile.query);
    profile.query.has_lines = profile.query.has_threads = format == FORMAT_PPROF;
    char **inputs = input_arguments(argv);
    output_open(path, format == FORMAT_PPROF);

    int status = read_selected(profile.query.selection, inputs,
                               &(struct steps){.context = &profile, .work = read_chunk, .finish = add_chunk});
    status = samples_conclude(&profile.samples, &profile.query, status);
    if (has_result(status)) {
        profile_sort(&profile);
        struct buffer title = {0};
        put_input_title(&title, inputs[0]);
        put(&title, inputs[0] && inputs[1] ? " and others" : "");
        profile.title = buffer_text(&title);
        (format == FORMAT_HTML    ? write_html
         : format == FORMAT_PPROF ? write_pprof
         : format == FORMAT_SVG   ? write_svg
                                  : write_collapsed)(&profile);
        buffer_free(&title);
    }
    profile_free(&profile);
    selection_destroy(profile.query.selection);
    return output_close(status);
}

const struct command flame_command = {
    .name = "flame",
    .purpose = "Write a flame graph, collapsed stacks or a pprof profile",
    .arguments = "[OPTION...] -o OUT FILE...",
    .details = "  -o, --output OUT   the file to write, or - for standard output\n"
               "  --format FORMAT    html, svg, collapsed or pprof; the default is html unless\n"
               "                     OUT ends in .svg, .collapsed, .folded, .pprof or .pb.gz\n" SAMPLES_HELP
                   SELECTION_HELP BY_HELP "\n"
               "Examples:\n"
               "  jfrc flame -o cpu.html app.jfr\n"
               "  jfrc flame --event ThreadPark --weight duration -o waits.html app.jfr\n"
               "  jfrc flame --during 'web.Request[duration>1s]' -o slow.html app.jfr\n"
               "  jfrc flame --format collapsed -o - run1.jfr run2.jfr\n",
    .short_options = ":ho:",
    .options =
        (const struct option[]){
            {"output", required_argument, NULL, 'o'},
            {"format", required_argument, NULL, 'f'},
            {"event", required_argument, NULL, SELECT_SUBJECT},
            {"lines", no_argument, NULL, 'l'},
            {"symbols", required_argument, NULL, 'y'},
            {"weight", required_argument, NULL, 'w'},
            SELECTION_OPTIONS,
            BY_OPTION,
            {"help", no_argument, NULL, 'h'},
            {0},
        },
    .run = run,
};
