/* jfrc timeline: threads, events and pauses in the Trace Event format, which Perfetto and Chrome open. */
#include <inttypes.h>
#include <math.h>

#include "command.h"
#include "render/numbers.h"
#include "select/fields.h"
#include "select/occasion.h"
#include "select/selection.h"
#include "support/escape.h"
#include "support/filter.h"
#include "support/message.h"
#include "support/output.h"
#include "support/recordings.h"
#include "timeline/arguments.h"
#include "timeline/tracks.h"

#define DAY_NS INT64_C(86400000000000)

enum {
    FIRST_MADE_UP_ID = 1 << THREAD_OS_BITS, /* for the tracks that have no id in the system */
    LARGE_BYTES = 256 << 20,
};

/* Where a type's events go. The first three are also the keys of tracks. */
enum place {
    PLACE_PAUSES = 1,
    PLACE_COLLECTIONS,
    PLACE_OTHER,
    PLACE_THREAD,
    PLACE_LOAD,
    PLACE_HEAP,
    PLACE_NONE,
};

struct timeline {
    struct selection *selection;
    struct arguments arguments;
    struct processes processes;
    uint32_t process;
    int64_t origin_ns;
    struct tracks tracks;
    struct tally places; /* by a type's address in the current chunk; counter 0 is its place */
    struct occasions occasions;
    uint64_t record_count;
    uint64_t written_bytes;
    bool has_early_events;
    struct buffer out;
    struct buffer text;
};

/* Unless types are asked for, the recorder's settings and the facts that it repeats are left out. */
static enum place find_place(const struct timeline *timeline, const struct jfrc_type *type)
{
    const char *name = simple_name(jfrc_type_name(type));
    if (strncmp(name, "GCPhasePause", strlen("GCPhasePause")) == 0)
        return PLACE_PAUSES;
    if (strcmp(name, "GarbageCollection") == 0)
        return PLACE_COLLECTIONS;
    if (strcmp(name, "CPULoad") == 0 || strcmp(name, "GCHeapSummary") == 0)
        return name[0] == 'C' ? PLACE_LOAD : PLACE_HEAP;
    bool has_thread = field_named(type, "eventThread") || field_named(type, "sampledThread");
    if (selection_has(timeline->selection, SELECT_EVENTS) ||
        selection_has(timeline->selection, SELECT_CATEGORIES))
        return has_thread || field_named(type, "thread") ? PLACE_THREAD : PLACE_OTHER;
    if (filter_accepts(&(struct filter){.categories = "Flight Recorder"}, type) ||
        filter_accepts(&(struct filter){.events = "jdk.GCPhaseParallel,jdk.PromoteObject*"}, type))
        return strcmp(name, "DataLoss") == 0 ? PLACE_OTHER : PLACE_NONE;
    return has_thread ? PLACE_THREAD : PLACE_NONE;
}

static bool is_shown(void *context, const struct jfrc_type *type)
{
    return find_place(context, type) != PLACE_NONE;
}

static void *order_events(const void *context, struct jfrc_chunk *chunk)
{
    const struct timeline *timeline = context;
    struct jfrc_events_opts opts = {sizeof opts, is_shown, (void *)(uintptr_t)context, .by_end_time = true};
    return selected_create(timeline->selection, chunk, &opts);
}

static void begin_record(struct timeline *timeline, const char *phase, const char *name, uint32_t track_id)
{
    struct buffer *out = &timeline->out;
    put(out, timeline->record_count++ ? ",\n{\"ph\":\"" : "\n{\"ph\":\"");
    put(out, phase);
    put(out, "\",\"name\":");
    put_json_text(out, name);
    put(out, ",\"pid\":");
    put_unsigned(out, timeline->process, 1);
    put(out, ",\"tid\":");
    put_unsigned(out, track_id, 1);
}

static void put_microseconds(struct buffer *out, const char *before, long double ns)
{
    uint64_t whole = (uint64_t)saturated(fabsl(ns));
    put(out, before);
    put(out, ns < 0 ? "-" : "");
    put_unsigned(out, whole / 1000, 1);
    put_char(out, '.');
    put_unsigned(out, whole % 1000, 3);
}

static void put_time(struct timeline *timeline, int64_t ns)
{
    timeline->has_early_events |= ns < timeline->origin_ns;
    put_microseconds(&timeline->out, ",\"ts\":", (long double)ns - (long double)timeline->origin_ns);
}

static void put_naming(struct timeline *timeline, const char *what, uint32_t track_id)
{
    begin_record(timeline, "M", what, track_id);
    put(&timeline->out, ",\"args\":{\"name\":");
    put_json_text(&timeline->out, buffer_text(&timeline->text));
    put(&timeline->out, "}}");
}

static struct track *track_of(struct timeline *timeline, enum place place, struct jfrc_value event)
{
    static const char *const names[] = {[PLACE_PAUSES] = "GC pauses",
                                        [PLACE_COLLECTIONS] = "Garbage collections",
                                        [PLACE_OTHER] = "Other events"};
    struct jfrc_value thread =
        place == PLACE_THREAD ? event_thread(&timeline->occasions, event) : (struct jfrc_value){0};
    uint64_t identity = thread_identity(thread);
    if (place > PLACE_OTHER && !identity)
        place = PLACE_OTHER;
    uint64_t os_id = identity % FIRST_MADE_UP_ID;
    struct track *track =
        tracks_get(&timeline->tracks, timeline->process, identity ? identity - os_id : place);
    if (track->id)
        return track;
    /* The system gives the id of a thread that has ended to a new one. */
    uint32_t id = FIRST_MADE_UP_ID + (uint32_t)timeline->tracks.keys.count;
    if (os_id) {
        struct track *claim = tracks_get(&timeline->tracks, timeline->process, os_id | (uint64_t)1 << 62);
        id = claim->id ? id : (claim->id = (uint32_t)os_id);
        track = tracks_get(&timeline->tracks, timeline->process, identity - os_id);
    }
    timeline->text.size = 0;
    if (!identity)
        put(&timeline->text, names[place]);
    else if (put_value_text(&timeline->text, thread) && thread_is_virtual(thread))
        put_format(&timeline->text, " #%" PRIu64, identity >> THREAD_OS_BITS);
    put_naming(timeline, "thread_name", id);
    track->id = id;
    return track;
}

static void put_counters(struct timeline *timeline, enum place place, struct jfrc_value event, int64_t ns)
{
    static const char *const load[] = {"jvmUser", "jvmSystem", "machineTotal", NULL};
    static const char *const heap[] = {"heapUsed", NULL};
    for (const char *const *field = place == PLACE_LOAD ? load : heap; *field; field++) {
        long double number;
        if (!value_number(jfrc_value_field(event, *field), &number) || !isfinite(number))
            continue;
        begin_record(timeline, "C", *field, 0);
        put_time(timeline, ns);
        put_format(&timeline->out,
                   place == PLACE_LOAD ? ",\"args\":{\"percent\":%.2Lf}}" : ",\"args\":{\"bytes\":%.0Lf}}",
                   place == PLACE_LOAD ? 100 * number : number);
    }
}

static void begin_event(struct timeline *timeline, const char *phase, const char *name,
                        struct jfrc_value event, const struct track *track, int64_t ns)
{
    begin_record(timeline, phase, name, track->id);
    put(&timeline->out, ",\"cat\":");
    put_json_text(&timeline->out, jfrc_type_name(event.type));
    put_time(timeline, ns);
}

static void put_event(struct timeline *timeline, struct jfrc_value event, const char *group)
{
    uint64_t *known =
        tally_get(&timeline->places, &(uintptr_t){(uintptr_t)event.type}, sizeof(uintptr_t))->counts;
    *known = *known ? *known : find_place(timeline, event.type);
    enum place place = (enum place)known[0];
    struct interval ticks = event_interval(&timeline->occasions, event);
    int64_t start_ns = ticks_to_time(&timeline->occasions.clock, ticks.start);
    int64_t end_ns = ticks_to_time(&timeline->occasions.clock, ticks.end);
    if (place == PLACE_LOAD || place == PLACE_HEAP) {
        put_counters(timeline, place, event, end_ns);
        return;
    }
    struct track *track = track_of(timeline, place, event);
    struct buffer name = {0};
    if (place > PLACE_COLLECTIONS || !put_value_text(&name, jfrc_value_field(event, "name")))
        put(&name, jfrc_type_name(event.type));
    if (group && end_ns > start_ns)
        put_format(&name, " %s", group);
    if (end_ns <= start_ns) {
        begin_event(timeline, "i", buffer_text(&name), event, track, start_ns);
        put(&timeline->out, ",\"s\":\"t\"");
    } else if (track_add(track, start_ns, end_ns)) {
        begin_event(timeline, "X", buffer_text(&name), event, track, start_ns);
        put_microseconds(&timeline->out, ",\"dur\":", (long double)end_ns - (long double)start_ns);
    } else { /* viewers give such a pair a row of its own */
        uint64_t id = timeline->record_count;
        begin_event(timeline, "e", buffer_text(&name), event, track, end_ns);
        put_format(&timeline->out, ",\"id2\":{\"local\":\"0x%" PRIx64 "\"}}", id);
        begin_event(timeline, "b", buffer_text(&name), event, track, start_ns);
        put_format(&timeline->out, ",\"id2\":{\"local\":\"0x%" PRIx64 "\"}", id);
    }
    put_arguments(&timeline->arguments, event, group);
    buffer_free(&name);
}

/* Viewers keep times in doubles, which are too coarse for microseconds since 1970, and refuse negative ones.
 */
static void begin_document(struct timeline *timeline, int64_t start_ns)
{
    timeline->origin_ns = start_ns > DAY_NS ? (start_ns / DAY_NS - 1) * DAY_NS : 0;
    put_format(&timeline->out,
               "{\"displayTimeUnit\":\"ms\",\"otherData\":{\"originSeconds\":%" PRId64 "},\"traceEvents\":[",
               timeline->origin_ns / 1000000000);
}

static void write_chunk(void *context, const char *name, struct jfrc_chunk *chunk, void *events)
{
    struct timeline *timeline = context;
    timeline->occasions = (struct occasions){.clock = jfrc_chunk_info(chunk)->clock};
    uint32_t known_count = timeline->processes.count;
    if (known_count == 0)
        begin_document(timeline, timeline->occasions.clock.start_ns);
    timeline->process = processes_note(&timeline->processes, name, chunk);
    if (timeline->process > known_count) {
        timeline->text.size = 0;
        put(&timeline->text, basename(name));
        put_naming(timeline, "process_name", 0);
    }
    for (struct jfrc_value event; selected_next(events, &event);) {
        size_t size = timeline->out.size;
        put_event(timeline, event, selected_group(events));
        timeline->written_bytes += timeline->out.size - size;
        output_drain(&timeline->out);
    }
    selected_destroy(events);
    tally_free(&timeline->places);
}

static int run(int argc, char **argv)
{
    struct timeline timeline = {.selection = selection_create(),
                                .arguments = {&timeline.out, .stack_depth = 5}};
    const char *path = NULL;
    for (int option; (option = next_option(argc, argv)) != -1;) {
        if (option == 'o')
            option_text("-o", &path);
        else if (!selection_option(timeline.selection, option))
            timeline.arguments.stack_depth = option_number("--stack-depth", INT32_MAX);
    }
    if (!path)
        usage_error("no output is given with -o");
    if (has_ending(path, ".html .htm .svg .png .pdf .csv .jfr .gz .zst .zip"))
        usage_error("-o takes the name of a JSON file, not '%s'", path);
    char **inputs = input_arguments(argv);
    output_open(path, false);
    struct steps steps = {.context = &timeline,
                          .work = order_events,
                          .finish = write_chunk,
                          .streams_output = strcmp(path, "-") == 0};
    int status = read_selected(timeline.selection, inputs, &steps);
    if (has_result(status)) {
        if (timeline.processes.count == 0)
            begin_document(&timeline, 0);
        put(&timeline.out, "\n]}\n");
        output_flush(&timeline.out);
    }
    if (timeline.has_early_events)
        message("warning: viewers may drop the events from over a day before the first chunk; give the "
                "earliest file first");
    if (timeline.written_bytes > LARGE_BYTES)
        message("warning: a browser may not open so large a file; --from, --to or --events make it smaller");
    buffer_free(&timeline.out);
    buffer_free(&timeline.text);
    buffer_free(&timeline.arguments.text);
    tracks_free(&timeline.tracks);
    processes_free(&timeline.processes);
    selection_destroy(timeline.selection);
    return output_close(status);
}

const struct command timeline_command = {
    .name = "timeline",
    .purpose = "Write threads, events and GC pauses for Perfetto or Chrome",
    .arguments = "[OPTION...] -o OUT.json FILE...",
    .details = "  -o, --output OUT   the file to write, or - for standard output\n"
               "  --stack-depth N    frames of each stack trace (default 5)\n" SELECTION_HELP BY_HELP "\n"
               "Examples:\n"
               "  jfrc timeline --from 14:05 --to 14:06 -o minute.json app.jfr\n"
               "  jfrc timeline --during 'web.Request[duration>1s]' -o slow.json app.jfr\n",
    .short_options = ":ho:",
    .options =
        (const struct option[]){
            {"output", required_argument, NULL, 'o'},
            {"stack-depth", required_argument, NULL, 'd'},
            SELECTION_OPTIONS,
            BY_OPTION,
            {"help", no_argument, NULL, 'h'},
            {0},
        },
    .run = run,
};
