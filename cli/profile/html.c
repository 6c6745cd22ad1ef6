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
    put_char(out, '"');
    put_escaped(out, ESCAPE_SCRIPT, text, strlen(text));
    put_char(out, '"');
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

void write_html(const struct profile *profile)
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
    put(&out, "]}");
    put(&out, place + strlen(mark));
    output_flush(&out);
    buffer_free(&out);
}
