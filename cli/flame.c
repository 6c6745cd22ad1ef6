/* jfrc flame: all sampled stacks, as a page or for other tools. */
#include "command.h"
#include "profile/profile.h"
#include "support/output.h"
#include "support/recordings.h"

enum format {
    FORMAT_HTML,
    FORMAT_COLLAPSED,
    FORMAT_PPROF,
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
    static const struct {
        const char *ending;
        enum format format;
    } endings[] = {
        {".collapsed", FORMAT_COLLAPSED},
        {".folded", FORMAT_COLLAPSED},
        {".pprof", FORMAT_PPROF},
        {".pb.gz", FORMAT_PPROF},
    };
    size_t length = strlen(path);
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
        size_t ending_length = strlen(endings[i].ending);
        if (length >= ending_length && strcmp(path + length - ending_length, endings[i].ending) == 0)
            return endings[i].format;
    }
    return FORMAT_HTML;
}

/* Pages get passed around, so the folders are left out. */
static void put_title(struct buffer *title, char **inputs)
{
    bool is_named = inputs[0] && strcmp(inputs[0], "-") != 0;
    put(title, is_named ? inputs[0] : "standard input");
    while (title->size > 1 && title->data[title->size - 1] == '/')
        title->size--;
    put(title, inputs[0] && inputs[1] ? " and others" : "");
}

static int run(int argc, char **argv)
{
    struct profile profile = {0};
    const char *path = NULL;
    enum format format = FORMAT_BY_NAME;
    for (int option; (option = next_option(argc, argv)) != -1;) {
        if (option == 'o')
            option_text("-o", &path);
        else if (option == 'e')
            option_text("--event", &profile.query.event);
        else if (option == 'w')
            option_text("--weight", &profile.query.weight);
        else
            format =
                (enum format)option_choice("--format", (const char *[]){"html", "collapsed", "pprof", NULL});
    }
    if (!path)
        usage_error("no output is given with -o");
    if (format == FORMAT_BY_NAME)
        format = format_of(path);
    profile.query.has_lines = format == FORMAT_PPROF;
    char **inputs = input_arguments(argv);
    output_open(path, format == FORMAT_PPROF);

    int status = read_recordings(
        inputs, &(struct steps){.context = &profile, .work = read_chunk, .finish = add_chunk});
    if (status != STATUS_FAILED) {
        samples_explain_absence(&profile.samples, &profile.query);
        profile_sort(&profile);
        struct buffer title = {0};
        put_title(&title, inputs);
        profile.title = basename(buffer_text(&title));
        (format == FORMAT_HTML    ? write_html
         : format == FORMAT_PPROF ? write_pprof
                                  : write_collapsed)(&profile);
        buffer_free(&title);
    }
    profile_free(&profile);
    return output_close(status);
}

const struct command flame_command = {
    .name = "flame",
    .purpose = "Write a flame graph, collapsed stacks or a pprof profile",
    .arguments = "[OPTION...] -o OUT FILE...",
    .details = "  -o, --output OUT   the file to write, or - for standard output\n"
               "  --format FORMAT    html, collapsed or pprof; the default is html unless OUT\n"
               "                     ends in .collapsed, .folded, .pprof or .pb.gz\n" SAMPLES_HELP "\n"
               "Examples:\n"
               "  jfrc flame -o cpu.html app.jfr\n"
               "  jfrc flame --event ThreadPark --weight duration -o waits.html app.jfr\n"
               "  jfrc flame --format collapsed -o - run1.jfr run2.jfr\n",
    .short_options = ":ho:",
    .options =
        (const struct option[]){
            {"output", required_argument, NULL, 'o'},
            {"format", required_argument, NULL, 'f'},
            {"event", required_argument, NULL, 'e'},
            {"weight", required_argument, NULL, 'w'},
            {"help", no_argument, NULL, 'h'},
            {0},
        },
    .run = run,
};
