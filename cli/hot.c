/* jfrc hot: methods by the samples in them (self) and in or below them (total). */
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

#include "command.h"
#include "profile/samples.h"
#include "render/amounts.h"
#include "support/output.h"
#include "support/recordings.h"

/* The counters of a method. */
enum {
    SELF,
    TOTAL,
    LAST_STACK, /* the one that was last added to its total */
};

/* The counters of a group. */
enum {
    WEIGHT,
    EVENT_COUNT,
};

struct ranking {
    struct sample_query query;
    struct samples samples;
    struct tally groups;   /* by name; without --by there is one, with an empty name */
    struct buffer methods; /* for each group, a tally by name */
    struct buffer counted; /* by index in the samples' methods, the entry that it had in the last group */
    uint64_t stack_count;
    struct tally spellings;
    struct ranking *next_idle;
};

/* Chunks have mostly the same methods, so each thread adds to one of these, and they are summed at the end.
 */
static struct ranking *idle_rankings;
static pthread_mutex_t idle_lock = PTHREAD_MUTEX_INITIALIZER;

struct counted_method {
    const struct tally_entry *group;
    uint64_t *counts;
};

static struct tally *methods_of(struct ranking *ranking, const struct tally_entry *group)
{
    return buffer_item(&ranking->methods, group->index, sizeof(struct tally));
}

static void add_stack(void *context, const struct frame *frames, size_t count, const struct stack_sum *sum)
{
    struct ranking *ranking = context;
    struct tally_entry **names = ranking->samples.methods.entries;
    struct tally_entry *group =
        tally_get_text(&ranking->groups, ranking->query.by ? names[frames[--count].method]->key : "");
    group->counts[WEIGHT] += sum->weight;
    group->counts[EVENT_COUNT] += sum->event_count;
    uint64_t stack = ++ranking->stack_count;
    for (size_t i = 0; i < count; i++) {
        struct counted_method *method = buffer_item(&ranking->counted, frames[i].method, sizeof *method);
        if (method->group != group)
            *method = (struct counted_method){
                group, tally_get_text(methods_of(ranking, group), names[frames[i].method]->key)->counts};
        method->counts[SELF] += i == 0 ? sum->weight : 0;
        if (method->counts[LAST_STACK] != stack) /* a recursive method counts once */
            method->counts[TOTAL] += sum->weight;
        method->counts[LAST_STACK] = stack;
    }
}

static void ranking_free(struct ranking *ranking)
{
    for (size_t i = 0; i < ranking->groups.count; i++)
        tally_free(methods_of(ranking, ranking->groups.entries[i]));
    tally_free(&ranking->groups);
    buffer_free(&ranking->methods);
    buffer_free(&ranking->counted);
    samples_free(&ranking->samples);
    tally_free(&ranking->spellings);
}

static struct ranking *take_idle_ranking(void)
{
    pthread_mutex_lock(&idle_lock);
    struct ranking *ranking = idle_rankings;
    idle_rankings = ranking ? ranking->next_idle : NULL;
    pthread_mutex_unlock(&idle_lock);
    return ranking;
}

/* Returns the chunk's samples without their methods. */
static void *rank_chunk(const void *context, struct jfrc_chunk *chunk)
{
    struct ranking *part = take_idle_ranking();
    part = part ? part : allocated(calloc(1, sizeof *part));
    part->query = ((const struct ranking *)context)->query;
    part->samples.spellings = &part->spellings;
    samples_read(&part->samples, &part->query, chunk, add_stack, part);
    check_group_count(part->groups.count);

    struct samples *samples = allocated(malloc(sizeof *samples));
    *samples = part->samples;
    part->samples = (struct samples){.methods = samples->methods};
    samples->methods = (struct tally){0};
    pthread_mutex_lock(&idle_lock);
    part->next_idle = idle_rankings;
    idle_rankings = part;
    pthread_mutex_unlock(&idle_lock);
    return samples;
}

static void add_chunk(void *context, const char *name, struct jfrc_chunk *chunk, void *samples)
{
    (void)name;
    (void)chunk;
    samples_add(&((struct ranking *)context)->samples, samples);
    samples_free(samples);
    free(samples);
}

/* Adds the first two counters, and returns the entry that got them. */
static struct tally_entry *add_entry(struct tally *sum, const struct tally_entry *part)
{
    struct tally_entry *entry = tally_get(sum, part->key, part->key_bytes);
    entry->counts[0] += part->counts[0];
    entry->counts[1] += part->counts[1];
    return entry;
}

static void add_ranking(struct ranking *ranking, struct ranking *part)
{
    for (size_t i = 0; i < part->groups.count; i++) {
        const struct tally *methods = methods_of(part, part->groups.entries[i]);
        struct tally *sum = methods_of(ranking, add_entry(&ranking->groups, part->groups.entries[i]));
        for (size_t j = 0; j < methods->count; j++)
            add_entry(sum, methods->entries[j]);
    }
    check_group_count(ranking->groups.count);
    ranking_free(part);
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

/* Times get a unit. Other weights stay plain numbers. */
static const char *weight_text(struct buffer *text, const struct samples *samples, uint64_t weight)
{
    text->size = 0;
    put_amount(text, weight, samples->dimension == DIMENSION_TIME ? DIMENSION_TIME : DIMENSION_NONE);
    return buffer_text(text);
}

static void put_table(struct buffer *out, struct ranking *ranking, const struct tally_entry *group,
                      uint64_t most_rows)
{
    const struct samples *samples = &ranking->samples;
    const struct tally *methods = methods_of(ranking, group);
    struct buffer text = {0};
    weight_text(&text, samples, group->counts[WEIGHT]);
    if (ranking->query.by)
        put_format(out, "%s %s: %s (%.2f%%)\n", ranking->query.by, group->key, text.data,
                   100.0 * (double)group->counts[WEIGHT] / (double)samples->weight);
    int width = samples->dimension == DIMENSION_TIME ? 11 : text.size > 7 ? (int)text.size : 7;
    put_format(out, "%*s %7s  %*s %7s  Method\n", width, "Self", "%", width, "Total", "%");
    for (size_t i = 0; i < methods->count && (i < most_rows || most_rows == 0); i++) {
        const struct tally_entry *method = methods->entries[i];
        for (int column = SELF; column <= TOTAL; column++)
            put_format(out, "%*s %6.2f%%  ", width, weight_text(&text, samples, method->counts[column]),
                       100.0 * (double)method->counts[column] / (double)group->counts[WEIGHT]);
        put_format(out, "%s\n", method->key);
        output_drain(out);
    }
    put_format(out, "\nSamples: %" PRIu64 "  Methods: %zu\n",
               ranking->query.by ? group->counts[EVENT_COUNT] : samples->event_count, methods->count);
    buffer_free(&text);
}

static int run(int argc, char **argv)
{
    struct ranking ranking = {.query = {.selection = selection_create(), .has_parameters = true}};
    uint64_t most_rows = 25;
    int order = SELF;
    for (int option; (option = next_option(argc, argv)) != -1;) {
        optarg = sample_query_alias(&ranking.query, option, optarg);
        if (selection_option(ranking.query.selection, option))
            sample_query_note(&ranking.query, option, optarg);
        else if (option == 'l')
            ranking.query.names_lines = true;
        else if (option == 'y')
            option_symbols();
        else if (option == 'w')
            option_text("--weight", &ranking.query.weight);
        else if (option == 's')
            order = option_choice("--sort", (const char *[]){"self", "total", NULL});
        else
            most_rows = option_number("--top", UINT32_MAX);
    }
    sample_query_finish(&ranking.query);
    int status = read_selected(ranking.query.selection, input_arguments(argv),
                               &(struct steps){.context = &ranking, .work = rank_chunk, .finish = add_chunk});
    for (struct ranking *part; (part = take_idle_ranking());)
        add_ranking(&ranking, part);
    status = samples_conclude(&ranking.samples, &ranking.query, status);
    tally_sort(&ranking.groups, tally_by_count);
    struct buffer out = {0};
    for (size_t i = 0; i < ranking.groups.count && status != STATUS_USAGE; i++) {
        tally_sort(methods_of(&ranking, ranking.groups.entries[i]), order == SELF ? by_self : by_total);
        put(&out, i ? "\n" : "");
        put_table(&out, &ranking, ranking.groups.entries[i], most_rows);
    }
    output_flush(&out);
    buffer_free(&out);
    ranking_free(&ranking);
    selection_destroy(ranking.query.selection);
    return status;
}

const struct command hot_command = {
    .name = "hot",
    .purpose = "List the methods with the most samples",
    .arguments = "[OPTION...] FILE...",
    .details = SAMPLES_HELP
    "  --sort self|total  by samples in the method itself (the default), or in it\n"
    "                     and all that it calls\n"
    "  -n, --top N        how many methods (default 25; 0 for all)\n" SELECTION_HELP BY_HELP "\n"
    "Examples:\n"
    "  jfrc hot app.jfr\n"
    "  jfrc hot --from 14:05 --to 14:06 --by web.Request.path app.jfr\n"
    "  jfrc hot --event ObjectAllocationSample --weight weight app.jfr\n",
    .short_options = ":hn:",
    .options =
        (const struct option[]){
            {"event", required_argument, NULL, SELECT_SUBJECT},
            {"lines", no_argument, NULL, 'l'},
            {"symbols", required_argument, NULL, 'y'},
            {"weight", required_argument, NULL, 'w'},
            {"sort", required_argument, NULL, 's'},
            {"top", required_argument, NULL, 'n'},
            SELECTION_OPTIONS,
            BY_OPTION,
            {"help", no_argument, NULL, 'h'},
            {0},
        },
    .run = run,
};
