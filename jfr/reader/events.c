/* Walks a chunk's events, as they are stored or by end time. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "jfr/format/sized.h"
#include "jfr/reader/skip.h"
#include "jfr/reader/value.h"

enum {
    VERDICT_COUNT = 1024,
    MISSES_BEFORE_LOOKUP = 8,
    CACHE_LINE_BYTES = 64,
    NEAR_SPANS = 2,
};

/* What to do with the records of one type id. */
struct verdict {
    uint64_t id;
    const struct jfrc_type *type; /* NULL to skip them */
    bool has_duration;
};

/*
 * A thread writes its events in the order of their ends, so a chunk is a series of sorted runs.
 * Merging those needs memory for each run, where sorting would need it for each event.
 */
struct run {
    int64_t end_ticks; /* of its next event */
    size_t offset;     /* likewise */
};

/* A selected record. */
struct candidate {
    size_t offset;
    struct jfrc_open_record record;
    struct verdict verdict;
};

struct jfrc_events {
    struct jfrc_chunk *chunk;
    struct jfrc_events_opts opts;
    size_t offset;    /* as stored: of the next record */
    struct run *heap; /* by end time: the earliest run is first */
    size_t run_count;
    struct candidate follower; /* of the last event in its run, and most often the next one */
    struct jfrc_record last;
    size_t span_index;                      /* where the last search ended */
    struct jfrc_id_set wanted;              /* the classes of ids that may be selected */
    struct verdict verdicts[VERDICT_COUNT]; /* a cache by id; zeroed, it skips the metadata's id 0 */
};

static bool is_selected(const struct jfrc_events *events, const struct jfrc_type *type)
{
    return !events->opts.select || events->opts.select(events->opts.context, type);
}

static struct verdict judge(struct jfrc_events *events, uint64_t id, size_t offset)
{
    struct jfrc_chunk *chunk = events->chunk;
    struct verdict verdict = {.id = id};
    if (id == JFRC_TYPE_METADATA || id == JFRC_TYPE_CHECKPOINT)
        return verdict;
    const struct jfrc_type *type = jfrc_chunk_find_type(chunk, id);
    if (!type || !type->is_event) {
        jfrc_problem_set(&chunk->problem, JFRC_ERROR_FORMAT, chunk->info.offset + offset,
                         "events of the undeclared type %" PRIu64 " are skipped", id);
    } else if (is_selected(events, type)) {
        verdict.type = type;
        verdict.has_duration = type->field_count > 1 && strcmp(type->fields[1].name, "duration") == 0;
    }
    return verdict;
}

/* An undeclared id counts as wanted, so that its first record is met and reported. */
static void find_wanted_classes(struct jfrc_events *events)
{
    const struct jfrc_spans *spans = &events->chunk->spans;
    events->wanted = spans->shared;
    for (uint64_t i = 0; i < JFRC_ID_CLASSES; i++) {
        if (!jfrc_id_set_has(&spans->seen, i))
            continue;
        const struct jfrc_type *type = jfrc_chunk_find_type(events->chunk, spans->first_ids[i]);
        if (!type || !type->is_event || is_selected(events, type))
            jfrc_id_set_add(&events->wanted, i);
    }
}

/* Passes the spans without a wanted class, and then some records of `unwanted_id`. */
static size_t pass_unwanted(struct jfrc_events *events, size_t offset, uint64_t unwanted_id)
{
    const struct jfrc_span *spans = (const void *)events->chunk->spans.list.data;
    size_t count = events->chunk->spans.list.size / sizeof *spans;
    if (count == 0)
        return offset;
    size_t index = 0, beyond = count, last = events->span_index;
    if (spans[last].start <= offset && last + NEAR_SPANS < count && offset < spans[last + NEAR_SPANS].start) {
        index = last;
        beyond = last + NEAR_SPANS;
    }
    while (beyond - index > 1) {
        size_t middle = index + (beyond - index) / 2;
        *(spans[middle].start <= offset ? &index : &beyond) = middle;
    }
    while (index + 1 < count && !jfrc_id_sets_meet(&spans[index].classes, &events->wanted))
        offset = spans[++index].start;
    events->span_index = index;
    if (index + 1 == count)
        return offset;
    for (size_t ahead = 0; ahead < JFRC_SPAN_BYTES / 2; ahead += CACHE_LINE_BYTES)
        __builtin_prefetch((const void *)((uintptr_t)events->chunk->start + offset + ahead));
    return jfrc_chunk_pass_alike(events->chunk, offset, spans[index + 1].start, unwanted_id);
}

/* Finds the first selected record at or after `offset`. */
__attribute__((always_inline)) static inline bool find_candidate(struct jfrc_events *events, size_t offset,
                                                                 struct candidate *found)
{
    struct jfrc_chunk *chunk = events->chunk;
    struct jfrc_open_record *record = &found->record;
    for (size_t misses = 1; jfrc_chunk_open_record(chunk, offset, record); misses++) {
        jfrc_chunk_note_read(chunk, record->size_bytes);
        struct verdict *verdict = &events->verdicts[record->type_id % VERDICT_COUNT];
        if (verdict->id != record->type_id)
            *verdict = judge(events, record->type_id, offset);
        if (verdict->type) {
            found->offset = offset;
            found->verdict = *verdict;
            return true;
        }
        offset += record->size_bytes;
        if (misses % MISSES_BEFORE_LOOKUP == 0) {
            offset = pass_unwanted(events, offset, record->type_id);
            jfrc_chunk_note_read(chunk, JFRC_SPAN_BYTES); /* a jump faults in pages that it does not read */
        }
    }
    return false;
}

static size_t offset_after(const struct candidate *candidate)
{
    return candidate->offset + candidate->record.size_bytes;
}

__attribute__((always_inline)) static inline struct run run_from(const struct candidate *candidate)
{
    struct jfrc_cursor body = candidate->record.body;
    uint64_t ticks = jfrc_cursor_long_varint(&body);
    if (candidate->verdict.has_duration)
        ticks += jfrc_cursor_varint(&body);
    return (struct run){.end_ticks = (int64_t)ticks, .offset = candidate->offset};
}

/* Equal times keep the stored order. */
static bool is_earlier(struct run a, struct run b)
{
    return a.end_ticks != b.end_ticks ? a.end_ticks < b.end_ticks : a.offset < b.offset;
}

static void sift_down(struct run *heap, size_t count, size_t index)
{
    struct run sinking = heap[index];
    for (size_t child; (child = 2 * index + 1) < count; index = child) {
        child += child + 1 < count && is_earlier(heap[child + 1], heap[child]);
        if (!is_earlier(heap[child], sinking))
            break;
        heap[index] = heap[child];
    }
    heap[index] = sinking;
}

static enum jfrc_status find_runs(struct jfrc_events *events)
{
    struct jfrc_bytes runs = {0};
    struct run previous = {.end_ticks = INT64_MAX, .offset = SIZE_MAX};
    struct candidate candidate;
    for (size_t offset = events->offset; find_candidate(events, offset, &candidate);
         offset = offset_after(&candidate)) {
        struct run run = run_from(&candidate);
        if (is_earlier(run, previous))
            jfrc_bytes_put(&runs, &run, sizeof run);
        previous = run;
    }
    events->heap = (void *)runs.data;
    events->run_count = runs.size / sizeof(struct run);
    for (size_t i = events->run_count / 2; i-- > 0;)
        sift_down(events->heap, events->run_count, i);
    return runs.failed ? JFRC_ERROR_MEMORY : JFRC_OK;
}

static bool next_by_end_time(struct jfrc_events *events, struct candidate *candidate)
{
    struct run *first = events->heap;
    if (events->run_count == 0)
        return false;
    if (events->follower.offset == first->offset)
        *candidate = events->follower;
    else if (!find_candidate(events, first->offset, candidate))
        return false;
    bool has_follower = find_candidate(events, offset_after(candidate), &events->follower);
    struct run run = has_follower ? run_from(&events->follower) : *first;
    *first = has_follower && !is_earlier(run, *first) ? run : events->heap[--events->run_count];
    if (!has_follower)
        events->follower.offset = 0;
    sift_down(events->heap, events->run_count, 0);
    return true;
}

static bool next_as_stored(struct jfrc_events *events, struct candidate *candidate)
{
    bool is_found = find_candidate(events, events->offset, candidate);
    events->offset = is_found ? offset_after(candidate) : events->chunk->records_end;
    return is_found;
}

bool jfrc_events_next(struct jfrc_events *events, struct jfrc_value *event)
{
    struct jfrc_chunk *chunk = events->chunk;
    struct candidate next;
    while (events->opts.by_end_time ? next_by_end_time(events, &next) : next_as_stored(events, &next)) {
        const struct jfrc_type *type = next.verdict.type;
        const uint8_t *fields = next.record.body.at;
        struct jfrc_cursor body = {.at = fields, .end = next.record.body.end};
        jfrc_skip_value(&body, type);
        if (!body.failed) {
            events->last = (struct jfrc_record){next.offset, next.record.size_bytes, type->id};
            *event = (struct jfrc_value){
                .kind = JFRC_KIND_STRUCT,
                .type = type,
                .opaque = {[JFRC_VALUE_CHUNK] = chunk, [JFRC_VALUE_BYTES] = fields},
            };
            return true;
        }
        jfrc_problem_set(&chunk->problem, JFRC_ERROR_FORMAT, chunk->info.offset + next.offset,
                         "an event of the type %s is damaged or nested too deeply, and is skipped",
                         type->name);
    }
    return false;
}

struct jfrc_record jfrc_events_record(const struct jfrc_events *events)
{
    return events->last;
}

enum jfrc_status jfrc_events_create(struct jfrc_chunk *chunk, const struct jfrc_events_opts *opts,
                                    struct jfrc_events **out)
{
    struct jfrc_events *events = calloc(1, sizeof *events);
    if (!events)
        return JFRC_ERROR_MEMORY;
    events->chunk = chunk;
    enum jfrc_status status = jfrc_read_sized(&events->opts, sizeof events->opts, opts)
                                  ? jfrc_chunk_load(chunk)
                                  : JFRC_ERROR_ARGUMENT;
    events->offset = events->opts.start_offset ? (size_t)events->opts.start_offset : JFRC_HEADER_BYTES;
    if (!status)
        find_wanted_classes(events);
    if (!status && events->opts.by_end_time)
        status = find_runs(events);
    if (status)
        jfrc_events_destroy(events);
    else
        *out = events;
    return status;
}

void jfrc_events_destroy(struct jfrc_events *events)
{
    if (events)
        free(events->heap);
    free(events);
}
