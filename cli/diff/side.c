#include "diff/side.h"

#include <math.h>
#include <stdlib.h>

#include "select/fields.h"
#include "support/escape.h"
#include "support/recordings.h"

struct time_range {
    int64_t start_ns;
    int64_t end_ns;
};

struct part {
    struct profile *profiles[SIDE_PROFILE_COUNT];
    struct tally durations;
};

static bool has_duration(void *context, const struct jfrc_type *type)
{
    (void)context;
    const struct jfrc_field *field = field_named(type, "duration");
    return field && field_dimension(field) == DIMENSION_TIME;
}

static void read_durations(struct tally *durations, const struct sample_query *query,
                           struct jfrc_chunk *chunk)
{
    struct jfrc_events_opts opts = {.struct_size = sizeof opts, .select = has_duration};
    struct selected *events = selected_create(query->selection, chunk, &opts);
    struct buffer name = {0};
    for (struct jfrc_value event; selected_next(events, &event);) {
        long double ns;
        if (!value_number(jfrc_value_field(event, "duration"), &ns) || ns < 0 || !isfinite(ns))
            continue;
        const char *group = selected_group(events);
        name.size = 0;
        put(&name, group ? "[" : "");
        put_name(&name, group ? group : "");
        put(&name, group ? "] " : "");
        put_name(&name, jfrc_type_name(event.type));
        double *sums = tally_get(durations, name.data, name.size)->sums;
        sums[DURATION_COUNT]++;
        sums[DURATION_SUM_NS] += (double)ns;
        sums[DURATION_SQUARES] += (double)(ns * ns);
    }
    buffer_free(&name);
    selected_destroy(events);
}

static void *read_chunk(const void *context, struct jfrc_chunk *chunk)
{
    const struct side *side = context;
    struct part *part = allocated(calloc(1, sizeof *part));
    for (size_t i = 0; i < SIDE_PROFILE_COUNT; i++)
        part->profiles[i] = profile_of_chunk(&side->profiles[i].query, chunk);
    read_durations(&part->durations, &side->profiles[SIDE_SAMPLES].query, chunk);
    return part;
}

static void add_chunk(void *context, const char *name, struct jfrc_chunk *chunk, void *result)
{
    (void)name;
    (void)chunk;
    struct side *side = context;
    struct part *part = result;
    struct time_range time = {part->profiles[0]->start_ns, part->profiles[0]->end_ns};
    put_bytes(&side->times, &time, sizeof time);
    for (size_t i = 0; i < SIDE_PROFILE_COUNT; i++)
        profile_absorb(&side->profiles[i], part->profiles[i]);
    for (size_t i = 0; i < part->durations.count; i++) {
        const struct tally_entry *entry = part->durations.entries[i];
        double *sums = tally_get(&side->durations, entry->key, entry->key_bytes)->sums;
        for (size_t counter = DURATION_COUNT; counter <= DURATION_SQUARES; counter++)
            sums[counter] += entry->sums[counter];
    }
    check_group_count(side->durations.count);
    tally_free(&part->durations);
    free(part);
}

static int compare_starts(const void *left, const void *right)
{
    int64_t a = ((const struct time_range *)left)->start_ns;
    int64_t b = ((const struct time_range *)right)->start_ns;
    return (a > b) - (a < b);
}

/* A profiler's chunks run beside the JVM's, and that time counts once. */
static double covered_seconds(struct buffer *times)
{
    struct time_range *ranges = (void *)times->data;
    size_t count = times->size / sizeof *ranges;
    if (count > 0)
        qsort(ranges, count, sizeof *ranges, compare_starts);
    double seconds = 0;
    int64_t done_ns = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        done_ns = ranges[i].start_ns > done_ns ? ranges[i].start_ns : done_ns;
        if (ranges[i].end_ns > done_ns) {
            seconds += (double)((uint64_t)ranges[i].end_ns - (uint64_t)done_ns) / 1e9;
            done_ns = ranges[i].end_ns;
        }
    }
    return seconds;
}

int side_read(struct side *side, const struct sample_query *query, char *path)
{
    static const char *const allocations[SIDE_PROFILE_COUNT][2] = {
        [SIDE_ALLOCATION_SAMPLES] = {"ObjectAllocationSample", "weight"},
        [SIDE_NEW_BUFFERS] = {"ObjectAllocationInNewTLAB", "tlabSize"},
        [SIDE_OUTSIDE_BUFFERS] = {"ObjectAllocationOutsideTLAB", "allocationSize"},
    };
    for (size_t i = 0; i < SIDE_PROFILE_COUNT; i++) {
        struct sample_query *own = &side->profiles[i].query;
        *own = *query;
        if (i != SIDE_SAMPLES) {
            own->event = own->types = allocations[i][0];
            own->weight = allocations[i][1];
        }
    }
    int status = read_selected(query->selection, (char *[]){path, NULL},
                               &(struct steps){.context = side, .work = read_chunk, .finish = add_chunk});
    side->seconds = covered_seconds(&side->times);
    return status;
}

void side_free(struct side *side)
{
    for (size_t i = 0; i < SIDE_PROFILE_COUNT; i++)
        profile_free(&side->profiles[i]);
    tally_free(&side->durations);
    buffer_free(&side->times);
}
