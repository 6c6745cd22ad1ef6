/* Walks the events of one chunk that pass a selection. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "select/matcher.h"
#include "select/selection.h"
#include "select/state.h"
#include "support/java_names.h"

struct known_thread {
    uint64_t identity;
    bool is_known;
    bool is_wanted;
};

struct selected {
    const struct selection *selection;
    struct jfrc_events_opts opts; /* the caller's */
    struct jfrc_events *events;
    struct jfrc_value event;
    struct matcher listed;
    struct matcher subject;
    struct occasions occasions;
    struct tally thread_numbers; /* by constant; an index is one in `threads` */
    struct buffer threads;       /* of struct known_thread */
    uint32_t last_constant;      /* events come in runs of one thread */
    struct known_thread last_thread;
    struct span_finder *during;
    struct span_finder *by;
    struct tally group_paths; /* by a type's address; counter 0 is the path to its own value of --by */
    struct buffer text;
};

static bool wants_type(void *context, const struct jfrc_type *type)
{
    const struct selected *selected = context;
    return (!selected->opts.select || selected->opts.select(selected->opts.context, type)) &&
           selection_wants_type(selected->selection, type);
}

struct selected *selected_create(struct selection *selection, struct jfrc_chunk *chunk,
                                 const struct jfrc_events_opts *opts)
{
    selection_check_names(selection, chunk);
    struct selected *selected = allocated(calloc(1, sizeof *selected));
    selected->selection = selection;
    if (opts)
        selected->opts = *opts;
    selected->listed.patterns = &selection->events;
    selected->subject.patterns = &selection->subject;
    selected->occasions.clock = jfrc_chunk_info(chunk)->clock;
    if (selection->during_spans)
        selected->during =
            span_finder_create(selection->during_spans, chunk, processes_find(&selection->processes, chunk));
    if (selection->by_spans)
        selected->by =
            span_finder_create(selection->by_spans, chunk, processes_find(&selection->processes, chunk));
    struct jfrc_events_opts own = {sizeof own, wants_type, selected, selected->opts.by_end_time,
                                   selected->opts.start_offset};
    jfrc_events_create(chunk, &own, &selected->events); /* the chunk is loaded, so only memory can be short */
    selected->events = allocated(selected->events);
    return selected;
}

void selected_destroy(struct selected *selected)
{
    if (!selected)
        return;
    jfrc_events_destroy(selected->events);
    matcher_free(&selected->listed);
    matcher_free(&selected->subject);
    tally_free(&selected->thread_numbers);
    buffer_free(&selected->threads);
    span_finder_destroy(selected->during);
    span_finder_destroy(selected->by);
    tally_free(&selected->group_paths);
    buffer_free(&selected->text);
    free(selected);
}

static bool name_matches(struct buffer *text, const char *glob, struct jfrc_value name)
{
    text->size = 0;
    put_string_value(text, name);
    return name.kind == JFRC_KIND_STRING && glob_matches(glob, buffer_text(text));
}

/* A virtual thread seldom has a name, and its carrier's is not its own. */
static bool thread_matches(struct buffer *text, const char *glob, struct jfrc_value thread)
{
    char id[32];
    snprintf(id, sizeof id, "#%" PRId64, jfrc_value_integer(jfrc_value_field(thread, "javaThreadId")));
    if (thread.kind && (strcmp(glob + 1, id) == 0 || strcmp(glob + 1, "*") == 0))
        return true;
    return name_matches(text, glob, jfrc_value_field(thread, "javaName")) ||
           (thread_is_virtual(thread) ? strcmp(glob + 1, "virtual") == 0
                                      : name_matches(text, glob, jfrc_value_field(thread, "osName")));
}

static struct known_thread judge_thread(struct selected *selected, struct jfrc_value thread)
{
    char *const *globs = (const void *)selected->selection->threads.data;
    size_t count = selected->selection->threads.size / sizeof *globs;
    struct known_thread known = {thread_identity(thread), true, count == 0};
    for (size_t i = 0; i < count && !known.is_wanted; i++)
        known.is_wanted = thread_matches(&selected->text, globs[i], thread);
    return known;
}

static struct known_thread thread_of(struct selected *selected)
{
    struct jfrc_value thread = event_thread(&selected->occasions, selected->event);
    if (!thread.constant)
        return judge_thread(selected, thread);
    if (thread.constant != selected->last_constant) {
        uint32_t index =
            tally_get(&selected->thread_numbers, &thread.constant, sizeof thread.constant)->index;
        struct known_thread *known = buffer_item(&selected->threads, index, sizeof *known);
        if (!known->is_known)
            *known = judge_thread(selected, thread);
        selected->last_constant = thread.constant;
        selected->last_thread = *known;
    }
    return selected->last_thread;
}

static bool find_open(struct selected *selected, struct span_finder *finder, uint32_t *label)
{
    uint64_t identity = thread_of(selected).identity;
    return identity &&
           span_find(finder, identity, event_interval(&selected->occasions, selected->event), label);
}

static bool passes(struct selected *selected)
{
    const struct selection *selection = selected->selection;
    if (selection->from_ns > INT64_MIN || selection->to_ns < INT64_MAX) {
        int64_t end_ticks = event_interval(&selected->occasions, selected->event).end;
        int64_t end_ns = ticks_to_time(&selected->occasions.clock, end_ticks);
        if (end_ns < selection->from_ns || (end_ns >= selection->to_ns && selection->to_ns < INT64_MAX))
            return false;
    }
    return (!selection->threads.size || thread_of(selected).is_wanted) &&
           (!selection->events.count || matcher_takes(&selected->listed, selected->event)) &&
           (!selection->subject.count || matcher_takes(&selected->subject, selected->event)) &&
           (!selected->during || find_open(selected, selected->during, &(uint32_t){0}));
}

bool selected_next(struct selected *selected, struct jfrc_value *event)
{
    while (jfrc_events_next(selected->events, &selected->event)) {
        if (passes(selected)) {
            *event = selected->event;
            return true;
        }
    }
    return false;
}

/* NULL if events of this type take their group from the event that is open. */
static const char *own_group_path(struct selected *selected, const struct jfrc_type *type)
{
    const struct reference *by = &selected->selection->by;
    size_t known = selected->group_paths.count;
    uint64_t *kept =
        tally_get(&selected->group_paths, &(uintptr_t){(uintptr_t)type}, sizeof(uintptr_t))->counts;
    if (selected->group_paths.count > known) {
        const char *path = reference_path(by, type, NULL);
        *kept = (uintptr_t)(path && *path ? path : path_field(type, by->path, NULL) ? by->path : NULL);
    }
    return (const char *)(uintptr_t)*kept;
}

const char *selected_group(struct selected *selected)
{
    const struct selection *selection = selected->selection;
    if (!selection->by.text)
        return NULL;
    const char *path = own_group_path(selected, selected->event.type);
    if (path || strcmp(selection->by.text, "thread") == 0) {
        struct jfrc_value value =
            path ? path_value(selected->event, path) : event_thread(&selected->occasions, selected->event);
        selected->text.size = 0;
        return put_value_text(&selected->text, value) ? buffer_text(&selected->text) : NULL;
    }
    uint32_t label = 0;
    return selected->by && find_open(selected, selected->by, &label) && label
               ? selection->groups.entries[label - 1]->key
               : NULL;
}

uint64_t selected_size(const struct selected *selected)
{
    return jfrc_events_record(selected->events).size_bytes;
}
