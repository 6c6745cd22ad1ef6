/* The parts of a selection, and whether the input has the names in them. */
#include "select/selection.h"

#include <stdlib.h>

#include "select/matcher.h"
#include "select/state.h"
#include "support/filter.h"
#include "support/message.h"

enum {
    MAX_GROUPS = 1000000,
    MAX_TEXT_BYTES = 16 * 1024,
    CHUNK_MARGIN_NS = 1000000000, /* an event may be written a little after it ends, into the next chunk */
};

struct selection *selection_create(void)
{
    struct selection *selection = allocated(malloc(sizeof *selection));
    *selection = (struct selection){
        .from_ns = INT64_MIN,
        .to_ns = INT64_MAX,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .has_doubts = true,
        .start_ns = INT64_MAX,
        .end_ns = INT64_MIN,
    };
    return selection;
}

void selection_destroy(struct selection *selection)
{
    if (!selection)
        return;
    for (size_t i = 0; i < selection->threads.size / sizeof(char *); i++)
        free(*(char **)buffer_item(&selection->threads, i, sizeof(char *)));
    buffer_free(&selection->threads);
    patterns_free(&selection->events);
    patterns_free(&selection->subject);
    patterns_free(&selection->during);
    free(selection->categories);
    reference_free(&selection->by);
    processes_free(&selection->processes);
    spans_destroy(selection->during_spans);
    spans_destroy(selection->by_spans);
    tally_free(&selection->groups);
    free(selection);
}

static unsigned bit_of(enum selection_part part)
{
    return 1U << (part - SELECT_FROM);
}

bool selection_has(const struct selection *selection, enum selection_part part)
{
    return selection->parts & bit_of(part);
}

bool selection_narrows(const struct selection *selection)
{
    return selection->parts & ~bit_of(SELECT_BY);
}

static bool refuse(struct buffer *error, const char *reason)
{
    put(error, reason);
    return false;
}

static bool set_moment(struct moment *moment, int64_t *ns, const char *text, struct buffer *error)
{
    if (!parse_moment(text, moment)) {
        put_format(error, "'%.40s' is no time such as 2026-03-01T14:05:00Z, 14:05, +90s or -5m", text);
        return false;
    }
    if (moment->kind == MOMENT_UTC)
        *ns = moment->ns;
    return true;
}

bool selection_set(struct selection *selection, enum selection_part part, const char *text,
                   struct buffer *error)
{
    if (selection_has(selection, part) && part != SELECT_THREAD)
        return refuse(error, "it is given twice");
    if (!*text || strlen(text) > MAX_TEXT_BYTES)
        return refuse(error, *text ? "the value is longer than 16 KiB" : "it needs a value");
    selection->parts |= bit_of(part);
    switch (part) {
    case SELECT_FROM:
        return set_moment(&selection->from, &selection->from_ns, text, error);
    case SELECT_TO:
        return set_moment(&selection->to, &selection->to_ns, text, error);
    case SELECT_THREAD:
        put_bytes(&selection->threads, &(char *){glob_compile(text)}, sizeof(char *));
        return true;
    case SELECT_CATEGORIES:
        selection->categories = allocated(strdup(text));
        return true;
    case SELECT_BY:
        reference_set(&selection->by, text);
        return is_dotted_name(text) || refuse(error, "it takes TYPE.FIELD or FIELD");
    default:
        return patterns_parse(part == SELECT_EVENTS   ? &selection->events
                              : part == SELECT_DURING ? &selection->during
                                                      : &selection->subject,
                              text, error);
    }
}

void selection_window(const struct selection *selection, int64_t *from_ns, int64_t *to_ns)
{
    *from_ns = selection->from_ns;
    *to_ns = selection->to_ns;
}

void selected_time(const struct selection *selection, const struct jfrc_chunk *chunk, int64_t *start_ns,
                   int64_t *end_ns)
{
    int64_t chunk_start_ns = jfrc_chunk_info(chunk)->clock.start_ns;
    *start_ns = chunk_start_ns > selection->from_ns ? chunk_start_ns : selection->from_ns;
    *end_ns = chunk_end_ns(chunk) < selection->to_ns ? chunk_end_ns(chunk) : selection->to_ns;
}

bool selection_wants_chunk(const struct selection *selection, const struct jfrc_chunk *chunk)
{
    const struct jfrc_chunk_details *info = jfrc_chunk_info(chunk);
    bool is_end_known = !info->is_unfinished && info->duration_ns > 0;
    return (long double)info->clock.start_ns - CHUNK_MARGIN_NS <= selection->to_ns &&
           (!is_end_known || (long double)chunk_end_ns(chunk) + CHUNK_MARGIN_NS >= selection->from_ns);
}

bool selection_wants_type(const struct selection *selection, const struct jfrc_type *type)
{
    return (!selection->events.count || patterns_fit(&selection->events, type)) &&
           (!selection->subject.count || patterns_fit(&selection->subject, type)) &&
           filter_accepts(&(struct filter){.categories = selection->categories}, type);
}

void check_group_count(size_t count)
{
    if (count > MAX_GROUPS)
        die("the field of --by has more than %d different values", MAX_GROUPS);
}

/* Returns whether a doubt remains. */
static bool check_patterns(struct patterns *patterns, struct jfrc_chunk *chunk)
{
    bool has_doubts = false;
    for (size_t i = 0; i < patterns->count; i++) {
        struct doubt *doubt = &patterns->items[i].doubt;
        const struct jfrc_type *type;
        for (size_t j = 0; doubt->stage != DOUBT_NONE && (type = jfrc_chunk_type(chunk, j)); j++) {
            if (pattern_fits(&patterns->items[i], type, NULL))
                doubt->stage = DOUBT_NONE;
        }
        /* Only now is it worth the search for the nearest name. */
        for (size_t j = 0; doubt->stage != DOUBT_NONE && (type = jfrc_chunk_type(chunk, j)); j++)
            pattern_fits(&patterns->items[i], type, doubt);
        doubt_note(doubt, DOUBT_TYPE, SIZE_MAX, "no event type matches '%s'", patterns->items[i].name);
        has_doubts |= doubt->stage != DOUBT_NONE;
    }
    return has_doubts;
}

static void check_group(struct selection *selection, const struct jfrc_type *type)
{
    struct reference *by = &selection->by;
    const char *path = reference_path(by, type, &by->doubt);
    /* With a dot, it is more likely a misspelt TYPE.FIELD than a nested field of the event's own. */
    bool is_own = !*path_rest(by->path) || field_named(type, by->path);
    if ((path && *path) || strcmp(by->text, "thread") == 0 ||
        (is_own && selection_wants_type(selection, type) && path_field(type, by->path, &by->doubt)))
        by->doubt.stage = DOUBT_NONE;
    else if (path)
        doubt_note(&by->doubt, DOUBT_USE, 0, "%s is a type; add one of its fields after a dot", by->text);
}

void selection_check_names(struct selection *selection, struct jfrc_chunk *chunk)
{
    pthread_mutex_lock(&selection->lock);
    selection->has_checked = true;
    if (selection->has_doubts) {
        const struct jfrc_type *type;
        struct reference *by = &selection->by;
        for (size_t i = 0; by->text && by->doubt.stage != DOUBT_NONE && (type = jfrc_chunk_type(chunk, i));
             i++)
            check_group(selection, type);
        selection->has_doubts = by->text && by->doubt.stage != DOUBT_NONE;
        for (size_t i = 0;
             selection->categories && !selection->has_type && (type = jfrc_chunk_type(chunk, i)); i++)
            selection->has_type = selection_wants_type(selection, type);
        selection->has_doubts |= selection->categories && !selection->has_type;
        selection->has_doubts |= check_patterns(&selection->events, chunk);
        selection->has_doubts |= check_patterns(&selection->subject, chunk);
        selection->has_doubts |= check_patterns(&selection->during, chunk);
    }
    pthread_mutex_unlock(&selection->lock);
}

/* One list serves for several JDKs, so a type that is merely absent is no error. Returns whether one was. */
static bool report_patterns(struct patterns *patterns, bool may_be_absent, bool is_absence_told)
{
    bool has_error = false;
    for (size_t i = 0; i < patterns->count; i++) {
        struct doubt *doubt = &patterns->items[i].doubt;
        if (doubt->stage == DOUBT_NONE)
            continue;
        bool is_absent = may_be_absent && doubt->stage == DOUBT_TYPE && doubt->distance > MAX_SLIPS &&
                         patterns->items[i].condition_count == 0;
        if (!is_absent || is_absence_told)
            message("%s%s", is_absent ? "warning: " : "", buffer_text(&doubt->text));
        has_error |= !is_absent;
    }
    return has_error;
}

int selection_conclude(struct selection *selection, int status)
{
    if (!selection->has_checked || status == STATUS_FAILED)
        return status;
    bool has_error = report_patterns(&selection->events, true, true);
    has_error |= report_patterns(&selection->subject, true, false); /* the command says what else there is */
    has_error |= report_patterns(&selection->during, false, true);
    struct doubt *by = &selection->by.doubt;
    if (by->stage != DOUBT_UNCHECKED && by->stage != DOUBT_NONE) {
        message("%s", buffer_text(&by->text));
        has_error = true;
    }
    if (selection->categories && !selection->has_type && !has_error)
        message("warning: no event type matches the filter");
    return has_error ? STATUS_USAGE : status;
}
