/* jfrc print: every event, chunk by chunk, in the order of their end times. */
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <unistd.h>

#include "command.h"
#include "render/thread_history.h"
#include "select/occasion.h"
#include "select/selection.h"
#include "support/follow.h"
#include "support/output.h"
#include "support/recordings.h"

enum {
    PIPE_BYTES = 256 << 10, /* with the usual 64 KiB, every write waits for the reader */
};

/* How the times of the file being printed are shown. */
struct timeline {
    struct jfrc_clock clock;
    double end_ns;           /* of the previous chunk */
    uint64_t thread_type_id; /* likewise */
    bool has_warned;
};

struct listing {
    const struct print_format *format;
    struct selection *selection;
    bool imitates_jdk; /* lets a chunk take its clock and its threads' names from those before it */
    struct thread_history threads;
    struct timeline timeline;
    struct printer printer;
    bool follows;
    bool has_begun;
    uint64_t event_count;
};

static void *order_events(const void *context, struct jfrc_chunk *chunk)
{
    const struct listing *listing = context;
    struct jfrc_events_opts opts = {.struct_size = sizeof opts, .by_end_time = true};
    return selected_create(listing->selection, chunk, &opts);
}

/* How far `clock` is wrong about the start of the chunk that `own` belongs to. */
static double error_ns(const struct jfrc_clock *clock, const struct jfrc_clock *own)
{
    if (clock->ticks_per_second != own->ticks_per_second || own->ticks_per_second <= 0)
        return INFINITY;
    double elapsed_ns =
        ((double)own->start_ticks - (double)clock->start_ticks) * 1e9 / (double)own->ticks_per_second;
    return fabs((double)clock->start_ns + elapsed_ns - (double)own->start_ns);
}

static uint64_t thread_type_id(struct jfrc_chunk *chunk)
{
    const struct jfrc_type *type;
    for (size_t i = 0; (type = jfrc_chunk_type(chunk, i)); i++) {
        if (strcmp(jfrc_type_name(type), "java.lang.Thread") == 0)
            return jfrc_type_id(type);
    }
    return 0;
}

/*
 * The JDK reads a whole file by the clock of its first chunk. For the chunks of one recording that is
 * best, as time then never steps back. For a chunk from another writer it can be wrong by years. If that
 * writer numbers its types alike, the JDK also mixes up the constants, and there is nothing to imitate.
 */
static void follow_timeline(struct listing *listing, const char *name, struct jfrc_chunk *chunk)
{
    const struct jfrc_chunk_details *info = jfrc_chunk_info(chunk);
    struct timeline *timeline = &listing->timeline;
    double error = error_ns(&timeline->clock, &info->clock);
    bool is_first = !listing->has_begun || info->offset == 0;
    bool continues = error < 1e9 && fabs((double)info->clock.start_ns - timeline->end_ns) < 1e7;
    bool is_foreign = !continues && error > 1e6;
    uint64_t type_id = listing->imitates_jdk ? thread_type_id(chunk) : 0;
    bool is_another_run = is_foreign && type_id != 0 && type_id == timeline->thread_type_id;
    if (is_first || is_another_run || (!continues && !listing->imitates_jdk)) {
        *timeline = (struct timeline){.clock = info->clock};
        listing->printer.utc_offset_s = info->utc_offset_s;
    } else if (is_foreign && !timeline->has_warned) {
        timeline->has_warned = true;
        message("warning: %s: the chunk at offset %" PRIu64
                " has a clock of its own, but its times follow the "
                "first chunk's, as in the JDK's tool; --own-chunks gives the true times",
                name, info->offset);
    }
    if (is_first || is_foreign)
        thread_history_free(&listing->threads); /* another process gives the same keys to other threads */
    timeline->thread_type_id = type_id;
    timeline->end_ns = (double)info->clock.start_ns + (double)info->duration_ns;
    jfrc_chunk_set_clock(chunk, timeline->clock);
}

/* Events come by time, so an event's time tells how much of its chunk is done. */
static void show_progress(const struct jfrc_chunk *chunk, struct jfrc_value event)
{
    const struct jfrc_chunk_details *info = jfrc_chunk_info(chunk);
    double ticks = jfrc_value_double(jfrc_value_field(event, "startTime")) - (double)info->clock.start_ticks;
    double duration_ticks = (double)info->duration_ns / 1e9 * (double)info->clock.ticks_per_second;
    progress_update(duration_ticks > 0 ? ticks / duration_ticks : 0);
}

static void print_chunk(void *context, const char *name, struct jfrc_chunk *chunk, void *events)
{
    struct listing *listing = context;
    struct printer *printer = &listing->printer;
    follow_timeline(listing, name, chunk);
    listing->has_begun = true;
    printer_begin_chunk(printer, chunk);
    if (listing->imitates_jdk)
        thread_history_apply(&listing->threads, printer, listing->format, chunk);
    for (struct jfrc_value event; selected_next(events, &event);) {
        put(&printer->out,
            listing->event_count++ > 0 ? listing->format->separator : listing->format->opening);
        printer_put_event(printer, listing->format, &event);
        if (printer->is_past_limit) {
            output_write(printer->out.data, printer->event_start);
            die("%s: an event of the type %s is past the limits of %d levels and %d MiB of output", name,
                jfrc_type_name(event.type), PRINTER_MAX_DEPTH, PRINTER_MAX_EVENT_BYTES >> 20);
        }
        output_drain(&printer->out);
        if (listing->event_count % 4096 == 0)
            show_progress(chunk, event);
    }
    output_flush(&printer->out);
    selected_destroy(events);
}

/* Returns false once the selected time is over. */
static bool print_growth(void *context, const char *name, struct jfrc_chunk *chunk, uint64_t new_offset)
{
    struct listing *listing = context;
    int64_t from_ns;
    int64_t to_ns;
    selection_window(listing->selection, &from_ns, &to_ns);
    if (selection_wants_chunk(listing->selection, chunk)) {
        struct jfrc_events_opts opts = {
            .struct_size = sizeof opts, .by_end_time = true, .start_offset = new_offset};
        bool is_first = !listing->has_begun;
        print_chunk(listing, name, chunk, selected_create(listing->selection, chunk, &opts));
        if (is_first && selection_conclude(listing->selection, STATUS_OK) != STATUS_OK)
            message("going on, since a type may yet be declared");
    }
    return (double)chunk_end_ns(chunk) < (double)to_ns + 1e9;
}

static int follow(struct listing *listing, char **inputs)
{
    if (!inputs[0] || inputs[1])
        usage_error("--follow takes one folder");
    if (selection_has(listing->selection, SELECT_DURING))
        usage_error("--during cannot follow, since an event is written only when it ends");
    if (!selection_prepare(listing->selection, inputs))
        die("%s: holds no chunk yet to count --from or --to by; give a time with a zone", inputs[0]);
    listing->imitates_jdk = false;
    return selection_conclude(listing->selection, follow_repository(inputs[0], print_growth, listing));
}

static void set_format(struct listing *listing, const struct print_format *format)
{
    if (listing->format)
        usage_error("only one of --json, --jsonl, --xml and --exact can be given");
    listing->format = format;
}

static void read_options(int argc, char **argv, struct listing *listing)
{
    bool wants_own_chunks = false;
    for (int option; (option = next_option(argc, argv)) != -1;) {
        if (selection_option(listing->selection, option))
            continue;
        switch (option) {
        case 'd':
            listing->printer.stack_depth = option_number("--stack-depth", INT32_MAX);
            break;
        case 'f':
            listing->follows = true;
            break;
        case 'k':
            wants_own_chunks = true;
            break;
        case 'X':
            listing->printer.is_exact = true;
            set_format(listing, &text_format);
            break;
        default:
            set_format(listing, option == 'j'   ? &json_format
                                : option == 'l' ? &json_lines_format
                                                : &xml_format);
        }
    }
    if (!listing->format)
        listing->format = &text_format;
    /* These two promise the very values of the JDK's tool. */
    listing->imitates_jdk =
        !wants_own_chunks && (listing->format == &json_format || listing->format == &xml_format);
}

static int run(int argc, char **argv)
{
    struct listing listing = {.selection = selection_create(), .printer.stack_depth = 5};
    read_options(argc, argv, &listing);
    fcntl(STDOUT_FILENO, F_SETPIPE_SZ, PIPE_BYTES); /* only a pipe takes it */
    struct steps steps = {
        .context = &listing, .work = order_events, .finish = print_chunk, .streams_output = true};
    int status = listing.follows ? follow(&listing, argv + optind)
                                 : read_selected(listing.selection, input_arguments(argv), &steps);
    if (listing.event_count == 0 && has_result(status))
        output_write(listing.format->opening, strlen(listing.format->opening));
    if (listing.event_count > 0 || has_result(status))
        output_write(listing.format->closing, strlen(listing.format->closing));
    selection_destroy(listing.selection);
    thread_history_free(&listing.threads);
    printer_free(&listing.printer);
    return status;
}

const struct command print_command = {
    .name = "print",
    .purpose = "Print the events",
    .arguments = "[--json|--jsonl|--xml|--exact] [OPTION...] FILE...",
    .details = "  --json, --xml      one document, the same as the JDK's jfr tool gives\n"
               "  --jsonl            the events of --json, one on each line\n"
               "  --exact            text with unrounded numbers and times\n"
               "  --stack-depth N    frames of each stack trace (default 5)\n"
               "  --follow           FILE is a live repository: go on with each flush, until\n"
               "                     its JVM ends\n"
               "  --own-chunks       with --json and --xml: read each chunk by its own clock\n"
               "                     and thread names, as the other formats do; the JDK's tool\n"
               "                     takes them from earlier chunks\n" SELECTION_HELP "\n"
               "Examples:\n"
               "  jfrc print --events CPULoad,GarbageCollection app.jfr\n"
               "  jfrc print --from -5m --events 'JavaMonitorEnter[duration>10ms]' app.jfr\n"
               "  jfrc print --categories 'GC,Java*' --stack-depth 64 app.jfr\n"
               "  jfrc print --follow --from -0s --events JavaMonitorEnter repository/\n"
               "  jfrc print --jsonl --events FileRead app.jfr | jq .values.path\n",
    .short_options = ":h",
    .options =
        (const struct option[]){
            {"json", no_argument, NULL, 'j'},
            {"jsonl", no_argument, NULL, 'l'},
            {"xml", no_argument, NULL, 'x'},
            {"exact", no_argument, NULL, 'X'},
            SELECTION_OPTIONS,
            {"stack-depth", required_argument, NULL, 'd'},
            {"follow", no_argument, NULL, 'f'},
            {"own-chunks", no_argument, NULL, 'k'},
            {"help", no_argument, NULL, 'h'},
            {0},
        },
    .run = run,
};
