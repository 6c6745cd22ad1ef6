/* jfrc hot: methods by the samples in them (self) and in or below them (total). */
#include <inttypes.h>
#include <stdlib.h>

#include "command.h"
#include "profile/samples.h"
#include "support/output.h"
#include "support/recordings.h"

/* The counters of a method. */
enum {
    SELF,
    TOTAL,
    LAST_STACK, /* the one that was last added to its total */
};

struct ranking {
    struct sample_query query;
    struct samples samples;
    uint64_t stack_count;
};

static void add_stack(void *context, const struct frame *frames, size_t count, uint64_t weight)
{
    struct ranking *ranking = context;
    struct tally_entry **methods = ranking->samples.methods.entries;
    uint64_t stack = ++ranking->stack_count;
    methods[frames[0].method]->counts[SELF] += weight;
    for (size_t i = 0; i < count; i++) {
        uint64_t *counts = methods[frames[i].method]->counts;
        if (counts[LAST_STACK] != stack) /* a recursive method counts once */
            counts[TOTAL] += weight;
        counts[LAST_STACK] = stack;
    }
}

static void *rank_chunk(const void *context, struct jfrc_chunk *chunk)
{
    struct ranking *part = allocated(calloc(1, sizeof *part));
    samples_read(&part->samples, &((const struct ranking *)context)->query, chunk, add_stack, part);
    return part;
}

static void add_chunk(void *context, const char *name, struct jfrc_chunk *chunk, void *result)
{
    (void)name;
    (void)chunk;
    struct samples *sum = &((struct ranking *)context)->samples;
    struct ranking *part = result;
    samples_add(sum, &part->samples);
    for (size_t i = 0; i < part->samples.methods.count; i++) {
        const struct tally_entry *method = part->samples.methods.entries[i];
        uint64_t *counts = tally_get(&sum->methods, method->key, method->key_bytes)->counts;
        counts[SELF] += method->counts[SELF];
        counts[TOTAL] += method->counts[TOTAL];
    }
    samples_free(&part->samples);
    free(part);
}

static int by_total(const struct tally_entry *a, const struct tally_entry *b)
{
    if (a->counts[TOTAL] != b->counts[TOTAL])
        return a->counts[TOTAL] > b->counts[TOTAL] ? -1 : 1;
    return tally_by_count(a, b);
}

static int by_self(const struct tally_entry *a, const struct tally_entry *b)
{
    return a->counts[SELF] != b->counts[SELF] ? tally_by_count(a, b) : by_total(a, b);
}

static void write_table(const struct ranking *ranking, uint64_t most_rows)
{
    const struct samples *samples = &ranking->samples;
    struct buffer out = {0};
    put_format(&out, "%" PRIu64, samples->weight);
    int width = out.size > 7 ? (int)out.size : 7;
    out.size = 0;
    put_format(&out, "%*s %7s  %*s %7s  Method\n", width, "Self", "%", width, "Total", "%");
    for (size_t i = 0; i < samples->methods.count && (i < most_rows || most_rows == 0); i++) {
        const struct tally_entry *method = samples->methods.entries[i];
        for (int column = SELF; column <= TOTAL; column++)
            put_format(&out, "%*" PRIu64 " %6.2f%%  ", width, method->counts[column],
                       100.0 * (double)method->counts[column] / (double)samples->weight);
        put_format(&out, "%s\n", method->key);
        output_drain(&out);
    }
    put_format(&out, "\nSamples: %" PRIu64 "  Methods: %zu\n", samples->event_count, samples->methods.count);
    output_flush(&out);
    buffer_free(&out);
}

static int run(int argc, char **argv)
{
    struct ranking ranking = {.query.has_parameters = true};
    uint64_t most_rows = 25;
    int order = SELF;
    for (int option; (option = next_option(argc, argv)) != -1;) {
        if (option == 'e')
            option_text("--event", &ranking.query.event);
        else if (option == 'w')
            option_text("--weight", &ranking.query.weight);
        else if (option == 's')
            order = option_choice("--sort", (const char *[]){"self", "total", NULL});
        else
            most_rows = option_number("--top", UINT32_MAX);
    }
    int status = read_recordings(
        input_arguments(argv), &(struct steps){.context = &ranking, .work = rank_chunk, .finish = add_chunk});
    if (status != STATUS_FAILED)
        samples_explain_absence(&ranking.samples, &ranking.query);
    tally_sort(&ranking.samples.methods, order == SELF ? by_self : by_total);
    if (ranking.samples.weight > 0)
        write_table(&ranking, most_rows);
    samples_free(&ranking.samples);
    return status;
}

const struct command hot_command = {
    .name = "hot",
    .purpose = "List the methods with the most samples",
    .arguments = "[OPTION...] FILE...",
    .details = SAMPLES_HELP "  --sort self|total  by samples in the method itself (the default), or in it\n"
                            "                     and all that it calls\n"
                            "  -n, --top N        how many methods (default 25; 0 for all)\n"
                            "\n"
                            "Examples:\n"
                            "  jfrc hot app.jfr\n"
                            "  jfrc hot --event ObjectAllocationSample --weight weight app.jfr\n",
    .short_options = ":hn:",
    .options =
        (const struct option[]){
            {"event", required_argument, NULL, 'e'},
            {"weight", required_argument, NULL, 'w'},
            {"sort", required_argument, NULL, 's'},
            {"top", required_argument, NULL, 'n'},
            {"help", no_argument, NULL, 'h'},
            {0},
        },
    .run = run,
};
