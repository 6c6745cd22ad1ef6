#include "diff/changes.h"

#include <math.h>
#include <stdlib.h>

enum {
    MIN_EVENTS_FOR_MEAN = 5,
};

static void add_amount(struct amount *sum, struct amount more)
{
    sum->count += more.count;
    sum->sum += more.sum;
    sum->squares += more.squares;
}

static struct change *change_of(struct changes *changes, const struct tally_entry *name)
{
    struct change *change = buffer_item(&changes->items, name->index, sizeof *change);
    change->name = name->key;
    return change;
}

void changes_add_profile(struct changes *changes, int side, const struct profile *profile,
                         bool counts_callers)
{
    struct tally_entry *const *methods = profile->samples.methods.entries;
    struct buffer name = {0};
    if (profile->samples.dimension)
        changes->dimension = profile->samples.dimension;
    for (size_t i = 0; i < profile->stacks.count; i++) {
        const struct tally_entry *stack = profile->stacks.entries[i];
        struct amount amount = {(double)stack->counts[STACK_EVENTS], (double)stack->counts[STACK_WEIGHT],
                                stack->sums[STACK_SQUARES]};
        add_amount(&changes->totals[side], amount);
        size_t count;
        const struct frame *frames = stack_frames(stack, &count);
        size_t outermost = profile->query.by != NULL;
        name.size = 0;
        if (outermost > 0 && frames[0].line > 0)
            put_format(&name, "%s ", methods[frames[0].method]->key);
        size_t group_bytes = name.size;
        for (size_t level = count; level-- > (counts_callers ? outermost : count - 1);) {
            name.size = group_bytes;
            put(&name, methods[frames[level].method]->key);
            struct tally_entry *entry = tally_get(&changes->names, name.data, name.size);
            if (entry->counts[0] == (uintptr_t)stack) /* a recursive method counts once */
                continue;
            entry->counts[0] = (uintptr_t)stack;
            struct change *change = change_of(changes, entry);
            add_amount(&change->amounts[side], amount);
            change->has_callees |= level + 1 < count;
        }
    }
    buffer_free(&name);
}

void changes_add_durations(struct changes *changes, int side, const struct tally *durations)
{
    changes->dimension = DIMENSION_TIME;
    for (size_t i = 0; i < durations->count; i++) {
        const struct tally_entry *entry = durations->entries[i];
        struct amount amount = {entry->sums[DURATION_COUNT], entry->sums[DURATION_SUM_NS],
                                entry->sums[DURATION_SQUARES]};
        if (amount.sum == 0)
            continue; /* many periodic events have a duration that is never set */
        add_amount(&changes->totals[side], amount);
        add_amount(&change_of(changes, tally_get_text(&changes->names, entry->key))->amounts[side], amount);
    }
}

/*
 * Each returns the variance that the difference would have by chance. A few heavy samples make it large,
 * which is why the squares are kept.
 */
static double compare_shares(struct change *change, const struct amount totals[2])
{
    const struct amount *amounts = change->amounts;
    double pooled = (amounts[BEFORE].sum + amounts[AFTER].sum) / (totals[BEFORE].sum + totals[AFTER].sum);
    double variance = 0;
    for (int side = BEFORE; side <= AFTER; side++) {
        double share = change->values[side] = amounts[side].sum / totals[side].sum;
        double seen = amounts[side].squares * pow(1 - share, 2) +
                      (totals[side].squares - amounts[side].squares) * pow(share, 2);
        variance += fmax(seen, pooled * (1 - pooled) * totals[side].squares) / pow(totals[side].sum, 2);
    }
    return variance;
}

static double compare_rates(struct change *change, const double seconds[2])
{
    const struct amount *amounts = change->amounts;
    for (int side = BEFORE; side <= AFTER; side++)
        change->values[side] = amounts[side].sum / seconds[side];
    return (amounts[BEFORE].squares + amounts[AFTER].squares) / (seconds[BEFORE] * seconds[AFTER]);
}

static double compare_means(struct change *change)
{
    double variance = 0;
    double fewest = fmin(change->amounts[BEFORE].count, change->amounts[AFTER].count);
    for (int side = BEFORE; side <= AFTER; side++) {
        const struct amount *amount = &change->amounts[side];
        double mean = change->values[side] = amount->count > 0 ? amount->sum / amount->count : NAN;
        if (fewest >= MIN_EVENTS_FOR_MEAN)
            variance += fmax(amount->squares / amount->count - mean * mean, 0) / (amount->count - 1);
    }
    /* The spread of few events is itself unsure. This factor is close to what Student's t asks for. */
    return fewest >= MIN_EVENTS_FOR_MEAN ? variance * pow(1 + 4 / (fewest - 1), 2) : INFINITY;
}

static int class_of(const struct change *change)
{
    return change->is_noise ? 2 : change->growth < 0;
}

static int compare_changes(const void *left, const void *right)
{
    const struct change *a = left;
    const struct change *b = right;
    if (class_of(a) != class_of(b))
        return class_of(a) - class_of(b);
    if (a->growth != b->growth) /* the largest real change is first, and of the noise the largest growth */
        return (a->growth > b->growth) != (class_of(a) == 1) ? -1 : 1;
    return strcmp(a->name, b->name);
}

static void judge(struct change *change, const struct changes *changes, enum measure measure,
                  const double seconds[2])
{
    const struct amount *amounts = change->amounts;
    double variance = measure == MEASURE_SHARE  ? compare_shares(change, changes->totals)
                      : measure == MEASURE_RATE ? compare_rates(change, seconds)
                                                : compare_means(change);
    change->growth = change->values[AFTER] - change->values[BEFORE];
    change->is_noise = !(fabs(change->growth) > NOISE_ERRORS * sqrt(variance));
    if (measure != MEASURE_MEAN)
        return;
    /* Means are ranked by the time that their change adds up to. */
    if (isnan(change->growth)) {
        change->growth = amounts[AFTER].sum - amounts[BEFORE].sum;
        change->is_noise = amounts[BEFORE].count + amounts[AFTER].count <= NOISE_ERRORS * NOISE_ERRORS;
    } else {
        change->growth *= fmin(amounts[BEFORE].count, amounts[AFTER].count);
    }
}

void changes_judge(struct changes *changes, enum measure measure, const double seconds[2])
{
    for (size_t i = 0; i < changes->names.count; i++)
        judge(changes_get(changes, i), changes, measure, seconds);
    if (changes->names.count > 0)
        qsort(changes->items.data, changes->names.count, sizeof(struct change), compare_changes);
}

void changes_free(struct changes *changes)
{
    tally_free(&changes->names);
    buffer_free(&changes->items);
}
