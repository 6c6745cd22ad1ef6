#include "profile/profile.h"

#include <stdlib.h>

struct gathering {
    struct profile *profile;
    struct buffer key;
};

static void add_sum(struct tally *stacks, const void *key, size_t key_bytes, const struct stack_sum *sum)
{
    struct tally_entry *stack = tally_get(stacks, key, key_bytes);
    stack->counts[STACK_WEIGHT] += sum->weight;
    stack->counts[STACK_EVENTS] += sum->event_count;
    stack->sums[STACK_SQUARES] += sum->squares;
}

static void add_stack(void *context, const struct frame *frames, size_t count, const struct stack_sum *sum)
{
    struct gathering *gathering = context;
    gathering->key.size = 0;
    while (count > 0)
        put_bytes(&gathering->key, &frames[--count], sizeof *frames);
    add_sum(&gathering->profile->stacks, gathering->key.data, gathering->key.size, sum);
}

struct profile *profile_of_chunk(const struct sample_query *query, struct jfrc_chunk *chunk)
{
    struct gathering gathering = {.profile = allocated(calloc(1, sizeof(struct profile)))};
    struct profile *profile = gathering.profile;
    selected_time(query->selection, chunk, &profile->start_ns, &profile->end_ns);
    samples_read(&profile->samples, query, chunk, add_stack, &gathering);
    if (query->has_threads && profile->samples.event_count > 0)
        period_read(&profile->period, chunk, &profile->samples.types);
    buffer_free(&gathering.key);
    return profile;
}

/* Changes the keys in place, so `stacks` can no longer be searched. */
static void renumber_methods(struct tally *stacks, const uint32_t *new_indexes)
{
    for (size_t i = 0; i < stacks->count; i++) {
        size_t count;
        struct frame *frames = (struct frame *)(uintptr_t)stack_frames(stacks->entries[i], &count);
        for (size_t level = 0; level < count; level++)
            frames[level].method = new_indexes[frames[level].method];
    }
}

void profile_absorb(struct profile *profile, struct profile *part)
{
    bool has_time = part->end_ns > part->start_ns;
    if (has_time && (profile->end_ns == 0 || part->start_ns < profile->start_ns))
        profile->start_ns = part->start_ns;
    if (has_time && part->end_ns > profile->end_ns)
        profile->end_ns = part->end_ns;
    period_add(&profile->period, part->period);
    samples_add(&profile->samples, &part->samples);

    const struct tally *methods = &part->samples.methods;
    uint32_t *indexes = allocated(calloc(methods->count + 1, sizeof *indexes));
    for (size_t i = 0; i < methods->count; i++)
        indexes[i] = tally_get_text(&profile->samples.methods, methods->entries[i]->key)->index;
    renumber_methods(&part->stacks, indexes);
    for (size_t i = 0; i < part->stacks.count; i++) {
        const struct tally_entry *stack = part->stacks.entries[i];
        add_sum(&profile->stacks, stack->key, stack->key_bytes,
                &(struct stack_sum){stack->counts[STACK_WEIGHT], stack->counts[STACK_EVENTS],
                                    stack->sums[STACK_SQUARES]});
    }
    free(indexes);
    profile_free(part);
    free(part);
}

static int compare_names(const struct tally_entry *a, const struct tally_entry *b)
{
    return strcmp(a->key, b->key);
}

static int compare_stacks(const struct tally_entry *a, const struct tally_entry *b)
{
    size_t a_count;
    size_t b_count;
    const struct frame *a_frames = stack_frames(a, &a_count);
    const struct frame *b_frames = stack_frames(b, &b_count);
    for (size_t i = 0; i < a_count && i < b_count; i++) {
        if (a_frames[i].method != b_frames[i].method)
            return a_frames[i].method < b_frames[i].method ? -1 : 1;
        if (a_frames[i].line != b_frames[i].line)
            return a_frames[i].line < b_frames[i].line ? -1 : 1;
    }
    return (a_count > b_count) - (a_count < b_count);
}

void profile_sort(struct profile *profile)
{
    struct tally *methods = &profile->samples.methods;
    tally_sort(methods, compare_names);
    uint32_t *ranks = allocated(calloc(methods->count + 1, sizeof *ranks));
    for (size_t i = 0; i < methods->count; i++)
        ranks[methods->entries[i]->index] = (uint32_t)i;
    renumber_methods(&profile->stacks, ranks);
    free(ranks);
    tally_sort(&profile->stacks, compare_stacks);
}

void profile_free(struct profile *profile)
{
    samples_free(&profile->samples);
    tally_free(&profile->stacks);
}

void put_input_title(struct buffer *title, const char *path)
{
    path = path && strcmp(path, "-") != 0 ? path : "standard input";
    size_t end = strlen(path);
    while (end > 1 && path[end - 1] == '/')
        end--;
    const char *slash = end > 1 ? memrchr(path, '/', end) : NULL;
    put_bytes(title, slash ? slash + 1 : path, end - (slash ? (size_t)(slash + 1 - path) : 0));
}
