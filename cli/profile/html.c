/* The flame graph page, with the profile as JSON in the place that flame.html marks. */
#include "profile/profile.h"
#include "render/numbers.h"
#include "support/escape.h"
#include "support/output.h"

static const char page[] = {
#include "flame_html.inc"
    '\0',
};

static void put_json_string(struct buffer *out, const char *before, const char *text)
{
    put(out, before);
    put_json_text(out, text);
}

/* Each stack is its weight, how many frames it shares with the one before, and the methods of the rest. */
static void put_stacks(struct buffer *out, const struct tally *stacks)
{
    const struct frame *previous = NULL;
    size_t previous_count = 0;
    for (size_t i = 0; i < stacks->count; i++) {
        size_t count;
        const struct frame *frames = stack_frames(stacks->entries[i], &count);
        size_t shared = 0;
        while (shared < count && shared < previous_count && frames[shared].method == previous[shared].method)
            shared++;
        put(out, i ? ",\n[" : "[");
        put_unsigned(out, stacks->entries[i]->counts[0], 1);
        put_char(out, ',');
        put_unsigned(out, shared, 1);
        for (size_t level = shared; level < count; level++) {
            put_char(out, ',');
            put_unsigned(out, frames[level].method, 1);
        }
        put_char(out, ']');
        output_drain(out);
        previous = frames;
        previous_count = count;
    }
}

/* `more` is further members of the JSON object. */
static void write_page(const struct profile *profile, const char *more)
{
    static const char mark[] = "@PROFILE@";
    const char *place = strstr(page, mark);
    const char *weight = profile->samples.dimension == DIMENSION_TIME    ? "ns"
                         : profile->samples.dimension == DIMENSION_BYTES ? "bytes"
                                                                         : profile->query.weight;
    struct buffer out = {0};
    put_bytes(&out, page, (size_t)(place - page));
    put_json_string(&out, "{\"title\":", profile->title);
    put_json_string(&out, ",\"event\":", profile->query.event);
    put_json_string(&out, ",\"unit\":", weight ? weight : "samples");
    put(&out, ",\n\"methods\":[");
    for (size_t i = 0; i < profile->samples.methods.count; i++)
        put_json_string(&out, i ? ",\n" : "", profile->samples.methods.entries[i]->key);
    put(&out, "],\n\"stacks\":[");
    put_stacks(&out, &profile->stacks);
    put_format(&out, "]%s}", more);
    put(&out, place + strlen(mark));
    output_flush(&out);
    buffer_free(&out);
}

void write_html(const struct profile *profile)
{
    write_page(profile, "");
}

/* Puts the weights in one counter of `merged`. Returns the sum of their squares. */
static double merge_stacks(struct profile *merged, const struct profile *side, size_t counter)
{
    struct buffer key = {0};
    double squares = 0;
    for (size_t i = 0; i < side->stacks.count; i++) {
        size_t count;
        const struct frame *frames = stack_frames(side->stacks.entries[i], &count);
        key.size = 0;
        for (size_t level = 0; level < count; level++) {
            const char *name = side->samples.methods.entries[frames[level].method]->key;
            put_bytes(&key, &(struct frame){tally_get_text(&merged->samples.methods, name)->index, 0},
                      sizeof *frames);
        }
        tally_get(&merged->stacks, key.data, key.size)->counts[counter] +=
            side->stacks.entries[i]->counts[STACK_WEIGHT];
        squares += side->stacks.entries[i]->sums[STACK_SQUARES];
    }
    buffer_free(&key);
    return squares;
}

void write_html_difference(const struct profile *before, const struct profile *after,
                           const struct difference *difference)
{
    enum {
        WEIGHT_BEFORE = STACK_WEIGHT + 1,
    };
    struct profile merged = {
        .query = after->query, .samples.dimension = after->samples.dimension, .title = after->title};
    double squares_before = merge_stacks(&merged, before, WEIGHT_BEFORE);
    double squares_after = merge_stacks(&merged, after, STACK_WEIGHT);
    profile_sort(&merged);
    struct buffer more = {0};
    put_format(&more,
               ",\n\"difference\":{\"isByRate\":%s,\"noiseErrors\":%g,\"seconds\":[%.9f,%.9f],\"squares\":[%."
               "0f,%.0f],\"before\":[",
               difference->is_by_rate ? "true" : "false", difference->noise_errors, difference->seconds[0],
               difference->seconds[1], squares_before, squares_after);
    for (size_t i = 0; i < merged.stacks.count; i++) {
        put(&more, i ? "," : "");
        put_unsigned(&more, merged.stacks.entries[i]->counts[WEIGHT_BEFORE], 1);
    }
    put(&more, "]}");
    write_page(&merged, buffer_text(&more));
    buffer_free(&more);
    profile_free(&merged);
}
