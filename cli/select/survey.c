/* The first reading of the input, which finds what no single chunk tells. */
#include <math.h>
#include <stdlib.h>

#include "render/times.h"
#include "select/matcher.h"
#include "select/selection.h"
#include "select/state.h"
#include "support/message.h"
#include "support/recordings.h"

#define DAY_NS 86400e9L

struct survey {
    struct selection *selection;
    bool needs_zone;
    int32_t utc_offset_s;
};

static void note_time(struct selection *selection, const struct jfrc_chunk *chunk)
{
    if (jfrc_chunk_info(chunk)->clock.start_ns < selection->start_ns)
        selection->start_ns = jfrc_chunk_info(chunk)->clock.start_ns;
    if (chunk_end_ns(chunk) > selection->end_ns)
        selection->end_ns = chunk_end_ns(chunk);
}

static bool glance_at_time(void *context, const char *name, struct jfrc_chunk *chunk)
{
    (void)name;
    struct survey *survey = context;
    note_time(survey->selection, chunk);
    if (survey->needs_zone && jfrc_chunk_load(chunk) == JFRC_OK) {
        survey->utc_offset_s = jfrc_chunk_info(chunk)->utc_offset_s;
        survey->needs_zone = false;
    }
    return false;
}

/* A time of day is the first such after `earliest_ns`, if the recording lasts until then. */
static int64_t resolve(const struct survey *survey, struct moment moment, int64_t earliest_ns,
                       int64_t open_ns)
{
    const struct selection *selection = survey->selection;
    long double ns = (long double)moment.ns;
    long double zone_ns = survey->utc_offset_s * 1e9L;
    switch (moment.kind) {
    case MOMENT_UTC:
        return moment.ns;
    case MOMENT_LOCAL:
        return saturated(ns - zone_ns);
    case MOMENT_OF_DAY:
        ns += floorl(((long double)earliest_ns + zone_ns) / DAY_NS) * DAY_NS - zone_ns;
        /* Where the recording has that time on neither day, the day that comes closer to it is meant. */
        return saturated((long double)earliest_ns - ns >
                                 fmaxl(ns + DAY_NS - (long double)selection->end_ns, 0)
                             ? ns + DAY_NS
                             : ns);
    case MOMENT_AFTER_START:
        return saturated((long double)selection->start_ns + ns);
    case MOMENT_BEFORE_END:
        return saturated((long double)selection->end_ns - ns);
    default:
        return open_ns;
    }
}

static bool needs_zone(struct moment moment)
{
    return moment.kind == MOMENT_LOCAL || moment.kind == MOMENT_OF_DAY;
}

static bool survey_time(struct selection *selection, char **inputs)
{
    struct survey survey = {selection,
                            .needs_zone = needs_zone(selection->from) || needs_zone(selection->to)};
    read_recordings(inputs, &(struct steps){.context = &survey, .glance = glance_at_time, .is_survey = true});
    if (selection->start_ns > selection->end_ns)
        return false;
    selection->from_ns = resolve(&survey, selection->from, selection->start_ns, INT64_MIN);
    int64_t earliest_ns = selection->from_ns > selection->start_ns ? selection->from_ns : selection->start_ns;
    selection->to_ns = resolve(&survey, selection->to, earliest_ns, INT64_MAX);
    return true;
}

static bool glance_at_process(void *context, const char *name, struct jfrc_chunk *chunk)
{
    struct selection *selection = context;
    pthread_mutex_lock(&selection->lock);
    processes_note(&selection->processes, name, chunk);
    pthread_mutex_unlock(&selection->lock);
    /* A span ends after all that it holds, so it may be in any later chunk, but in no earlier one. */
    return jfrc_chunk_info(chunk)->clock.start_ns >= selection->from_ns ||
           selection_wants_chunk(selection, chunk);
}

/* The spans of one chunk. */
struct gathering {
    struct selection *selection;
    struct matcher during;
    struct span_writer during_writer;
    struct span_writer by_writer;
    struct occasions occasions;
    struct tally
        by_paths;        /* by a type's address; counter 0 is the path to the value of --by, if it has one */
    struct tally labels; /* by value; counter 0 is its label */
    struct buffer identities; /* by constant */
    struct buffer text;
};

static bool is_span_type(void *context, const struct jfrc_type *type)
{
    struct gathering *gathering = context;
    const struct selection *selection = gathering->selection;
    const char *path = selection->by_spans ? reference_path(&selection->by, type, NULL) : NULL;
    if (path && *path)
        tally_get(&gathering->by_paths, &(uintptr_t){(uintptr_t)type}, sizeof(uintptr_t))->counts[0] =
            (uintptr_t)path;
    return (path && *path) || patterns_fit(&selection->during, type);
}

static uint32_t label_of(struct gathering *gathering, struct jfrc_value value)
{
    struct selection *selection = gathering->selection;
    gathering->text.size = 0;
    if (!put_value_text(&gathering->text, value))
        return 0;
    struct tally_entry *own = tally_get_text(&gathering->labels, buffer_text(&gathering->text));
    if (!own->counts[0]) {
        pthread_mutex_lock(&selection->lock);
        own->counts[0] = tally_get_text(&selection->groups, own->key)->index + 1;
        pthread_mutex_unlock(&selection->lock);
        check_group_count(own->counts[0]);
    }
    return (uint32_t)own->counts[0];
}

static void gather_event(struct gathering *gathering, struct jfrc_value event)
{
    const struct tally_entry *by =
        tally_find(&gathering->by_paths, &(uintptr_t){(uintptr_t)event.type}, sizeof(uintptr_t));
    bool is_during = matcher_takes(&gathering->during, event);
    if (!by && !is_during)
        return;
    struct jfrc_value thread = event_thread(&gathering->occasions, event);
    uint64_t *identity = buffer_item(&gathering->identities, thread.constant, sizeof *identity);
    if (!*identity || !thread.constant)
        *identity = thread_identity(thread);
    if (!*identity)
        return;
    struct interval interval = event_interval(&gathering->occasions, event);
    if (is_during)
        span_writer_add(&gathering->during_writer, *identity, interval, 0);
    if (by)
        span_writer_add(&gathering->by_writer, *identity, interval,
                        label_of(gathering, path_value(event, (const char *)(uintptr_t)by->counts[0])));
}

static void *gather_spans(const void *context, struct jfrc_chunk *chunk)
{
    struct selection *selection = (struct selection *)(uintptr_t)context; /* it has a lock */
    selection_check_names(selection, chunk);
    pthread_mutex_lock(&selection->lock);
    uint32_t process = processes_find(&selection->processes, chunk);
    pthread_mutex_unlock(&selection->lock);
    struct jfrc_clock clock = jfrc_chunk_info(chunk)->clock;
    struct gathering gathering = {
        .selection = selection,
        .during.patterns = &selection->during,
        .during_writer = {.spans = selection->during_spans, .clock = clock, .process = process},
        .by_writer = {.spans = selection->by_spans, .clock = clock, .process = process},
        .occasions.clock = clock,
    };
    struct jfrc_events_opts opts = {
        .struct_size = sizeof opts, .select = is_span_type, .context = &gathering};
    struct jfrc_events *events = NULL;
    jfrc_events_create(chunk, &opts, &events); /* the chunk is loaded, so only memory can be short */
    events = allocated(events);
    for (struct jfrc_value event; jfrc_events_next(events, &event);)
        gather_event(&gathering, event);
    jfrc_events_destroy(events);
    span_writer_finish(&gathering.during_writer);
    span_writer_finish(&gathering.by_writer);
    matcher_free(&gathering.during);
    tally_free(&gathering.by_paths);
    tally_free(&gathering.labels);
    buffer_free(&gathering.identities);
    buffer_free(&gathering.text);
    return NULL;
}

bool selection_prepare(struct selection *selection, char **inputs)
{
    if ((selection->from.kind > MOMENT_UTC || selection->to.kind > MOMENT_UTC) &&
        !survey_time(selection, inputs))
        return false;
    selection->during_spans = selection->during.count ? spans_create() : NULL;
    selection->by_spans = selection->by.text && strchr(selection->by.text, '.') ? spans_create() : NULL;
    if (!selection->during_spans && !selection->by_spans)
        return true;
    read_recordings(inputs, &(struct steps){.context = selection,
                                            .glance = glance_at_process,
                                            .work = gather_spans,
                                            .is_survey = true});
    if (selection->during_spans)
        spans_seal(selection->during_spans);
    if (selection->by_spans)
        spans_seal(selection->by_spans);
    return true;
}

/* A command's steps, behind the selection. */
struct reading {
    struct selection *selection;
    const struct steps *steps;
};

static bool glance_at_window(void *context, const char *name, struct jfrc_chunk *chunk)
{
    const struct reading *reading = context;
    note_time(reading->selection, chunk);
    reading->selection->has_open_end |= jfrc_chunk_info(chunk)->is_unfinished;
    return selection_wants_chunk(reading->selection, chunk) &&
           (!reading->steps->glance || reading->steps->glance(reading->steps->context, name, chunk));
}

static void *work(const void *context, struct jfrc_chunk *chunk)
{
    const struct steps *steps = ((const struct reading *)context)->steps;
    return steps->work ? steps->work(steps->context, chunk) : NULL;
}

static void finish(void *context, const char *name, struct jfrc_chunk *chunk, void *result)
{
    const struct steps *steps = ((const struct reading *)context)->steps;
    steps->finish(steps->context, name, chunk, result);
}

static void put_time(struct buffer *out, const char *before, int64_t ns)
{
    put(out, before);
    put_iso_instant(out, (struct jfrc_time){ns / 1000000000, 0}, 0);
}

static void explain_empty_window(const struct selection *selection)
{
    if (selection->start_ns > selection->end_ns)
        return;
    bool is_past_end = selection->from_ns > selection->end_ns && !selection->has_open_end;
    if (selection->from_ns < selection->to_ns && selection->to_ns > selection->start_ns && !is_past_end)
        return;
    struct buffer text = {0};
    put(&text, selection->from_ns >= selection->to_ns ? "--from is not before --to"
                                                      : "the selected time is outside the recording");
    put_time(&text, "; the recording is from ", selection->start_ns);
    put_time(&text, " to ", selection->end_ns);
    message("warning: %s", buffer_text(&text));
    buffer_free(&text);
}

int read_selected(struct selection *selection, char **inputs, const struct steps *steps)
{
    selection_prepare(selection, inputs);
    struct reading reading = {selection, steps};
    struct steps behind = *steps;
    behind.context = &reading;
    behind.glance = glance_at_window;
    behind.work = work;
    behind.finish = finish;
    int status = read_recordings(inputs, &behind);
    explain_empty_window(selection);
    return selection_conclude(selection, status);
}
