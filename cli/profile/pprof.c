/*
 * pprof's format, gzipped as its tools write it. Messages that follow each other are read as one, so the
 * profile is written as many small ones and is never whole in memory.
 */
#define ZLIB_CONST
#include <zlib.h>

#include "pprof.pb-c.h"
#include "profile/profile.h"
#include "support/message.h"
#include "support/output.h"
#include "symbols/source_frames.h"

struct encoder {
    const struct profile *profile;
    struct buffer pending; /* not yet compressed */
    z_stream gzip;
    struct tally strings;
    struct tally functions; /* by method */
    struct tally locations; /* by frame */
    struct buffer ids;
};

static void compress_pending(struct encoder *encoder, int flush)
{
    encoder->gzip.next_in = (const Bytef *)encoder->pending.data;
    encoder->gzip.avail_in = (uInt)encoder->pending.size;
    do {
        Bytef block[16 * 1024];
        encoder->gzip.next_out = block;
        encoder->gzip.avail_out = sizeof block;
        deflate(&encoder->gzip, flush);
        output_write(block, sizeof block - encoder->gzip.avail_out);
    } while (encoder->gzip.avail_out == 0);
    encoder->gzip.next_out = NULL;
    encoder->pending.size = 0;
}

static void put_part(struct encoder *encoder, const Pprof__Profile *part)
{
    pprof__profile__pack(part, buffer_extend(&encoder->pending, pprof__profile__get_packed_size(part)));
    if (encoder->pending.size >= 64 * 1024)
        compress_pending(encoder, Z_NO_FLUSH);
}

static int64_t index_of(struct encoder *encoder, const char *text, size_t length)
{
    size_t known = encoder->strings.count;
    const struct tally_entry *entry = tally_get(&encoder->strings, text, length);
    if (encoder->strings.count > known) {
        Pprof__Profile part = PPROF__PROFILE__INIT;
        part.n_strings = 1;
        part.strings = (char **)(uintptr_t)&entry->key;
        put_part(encoder, &part);
    }
    return entry->index;
}

static int64_t text_index(struct encoder *encoder, const char *text)
{
    return index_of(encoder, text, strlen(text));
}

static uint64_t location_id(struct encoder *encoder, const struct frame *frame)
{
    size_t known_locations = encoder->locations.count;
    uint64_t id = tally_get(&encoder->locations, frame, sizeof *frame)->index + 1;
    if (encoder->locations.count == known_locations)
        return id;
    size_t known_functions = encoder->functions.count;
    Pprof__Function function = PPROF__FUNCTION__INIT;
    function.id = tally_get(&encoder->functions, &frame->method, sizeof frame->method)->index + 1;
    const char *name = encoder->profile->samples.methods.entries[frame->method]->key,
               *file = source_file_of(name);
    function.name = text_index(encoder, name);
    function.file = file ? text_index(encoder, file) : 0;
    Pprof__Line line = PPROF__LINE__INIT;
    line.function = function.id;
    line.number = frame->line;
    Pprof__Location location = PPROF__LOCATION__INIT;
    location.id = id;
    location.mapping = 1;
    location.n_lines = 1;
    location.lines = &(Pprof__Line *){&line};
    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.n_locations = 1;
    part.locations = &(Pprof__Location *){&location};
    part.n_functions = encoder->functions.count - known_functions;
    part.functions = &(Pprof__Function *){&function};
    put_part(encoder, &part);
    return id;
}

static void add_label(struct encoder *encoder, Pprof__Sample *sample, const char *key,
                      const struct frame *frame)
{
    const struct tally_entry *name = encoder->profile->samples.methods.entries[frame->method];
    if (frame->line == 0)
        return;
    Pprof__Label *label = sample->labels[sample->n_labels++];
    label->key = text_index(encoder, key);
    label->text = index_of(encoder, name->key + 1, name->key_bytes - 2); /* without the brackets */
}

static void put_sample(struct encoder *encoder, const struct tally_entry *stack, int64_t period)
{
    const struct sample_query *query = &encoder->profile->query;
    size_t count;
    const struct frame *frames = stack_frames(stack, &count);
    const struct frame *end = frames + count;
    Pprof__Label labels[] = {PPROF__LABEL__INIT, PPROF__LABEL__INIT};
    Pprof__Sample sample = PPROF__SAMPLE__INIT;
    sample.labels = (Pprof__Label *[]){&labels[0], &labels[1]};
    if (query->by && strcmp(query->by, "thread") != 0)
        add_label(encoder, &sample, query->by, frames);
    frames += query->by != NULL;
    if (query->has_threads)
        add_label(encoder, &sample, "thread", frames++);
    encoder->ids.size = 0;
    for (; end > frames; sample.n_locations++)
        put_bytes(&encoder->ids, &(uint64_t){location_id(encoder, --end)}, sizeof(uint64_t));
    sample.locations = (void *)encoder->ids.data;
    sample.values = (int64_t[]){(int64_t)stack->counts[STACK_EVENTS],
                                saturated((long double)stack->counts[STACK_WEIGHT] * (long double)period)};
    sample.n_values = period > 0 ? 2 : 1;
    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.n_samples = 1;
    part.samples = &(Pprof__Sample *){&sample};
    put_part(encoder, &part);
}

/* The first measure counts events. The second, which tools show, is their weight or the time they stand for.
 */
static int64_t put_heading(struct encoder *encoder)
{
    static const char *const units[] = {
        [DIMENSION_NONE] = "count",
        [DIMENSION_TIME] = "nanoseconds",
        [DIMENSION_BYTES] = "bytes",
        [DIMENSION_SHARE] = "count",
    };
    const struct profile *profile = encoder->profile;
    const char *weight = profile->query.weight;
    if (profile->query.is_wall && profile->period.ns > 0 && strcmp(weight, "samples") == 0)
        weight = NULL; /* it counts periods */
    if (!weight && profile->period.ns < 0)
        message("warning: the sampling period is not the same throughout, so the profile has only counts");
    text_index(encoder, "");
    Pprof__Measure counted = PPROF__MEASURE__INIT;
    counted.name = text_index(encoder, "samples");
    counted.unit = text_index(encoder, "count");
    Pprof__Measure weighed = PPROF__MEASURE__INIT;
    weighed.name = text_index(encoder, weight ? weight : profile->period.is_cpu ? "cpu" : "wall");
    weighed.unit = text_index(encoder, units[weight ? profile->samples.dimension : DIMENSION_TIME]);
    /* Without a mapping that has its functions, pprof looks for a binary to find names in. */
    Pprof__Mapping mapping = PPROF__MAPPING__INIT;
    mapping.id = 1;
    mapping.has_functions = true;

    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.period = weight ? 1 : profile->period.ns > 0 ? profile->period.ns : 0;
    part.period_measure = part.period > 0 ? &weighed : &counted;
    part.n_measures = part.period > 0 ? 2 : 1;
    part.measures = (Pprof__Measure *[]){&counted, &weighed};
    part.n_mappings = 1;
    part.mappings = &(Pprof__Mapping *){&mapping};
    part.start_ns = profile->start_ns;
    part.duration_ns = saturated((long double)profile->end_ns - (long double)profile->start_ns);
    put_part(encoder, &part);
    return part.period;
}

void write_pprof(const struct profile *profile)
{
    enum {
        GZIP_WINDOW_BITS = 15 + 16,
        MEMORY_LEVEL = 8,
    };
    struct encoder encoder = {.profile = profile};
    if (deflateInit2(&encoder.gzip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        die_with("out of memory");
    int64_t period = put_heading(&encoder);
    for (size_t i = 0; i < profile->stacks.count; i++)
        put_sample(&encoder, profile->stacks.entries[i], period);
    compress_pending(&encoder, Z_FINISH);
    deflateEnd(&encoder.gzip);
    buffer_free(&encoder.pending);
    buffer_free(&encoder.ids);
    tally_free(&encoder.strings);
    tally_free(&encoder.functions);
    tally_free(&encoder.locations);
}
