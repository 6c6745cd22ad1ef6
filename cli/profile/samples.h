/* The stack traces of a chunk's samples, with methods by name so that chunks and runs can be added up. */
#ifndef JFRC_CLI_SAMPLES_H
#define JFRC_CLI_SAMPLES_H

#include "support/filter.h"
#include "support/tally.h"

#define SAMPLES_HELP                                                                         \
    "  --event NAME       the event type, as for print --events (default ExecutionSample)\n" \
    "  --weight FIELD     add up this field instead of counting events; times in ns\n"

struct sample_query {
    const char *event;  /* NULL for execution samples */
    const char *weight; /* a field's name, or NULL to count */
    bool has_parameters;
    bool has_lines;
};

struct frame {
    uint32_t method; /* an index in the tally of methods */
    uint32_t line;   /* 0 if unknown or not asked for */
};

/* Starts zeroed. */
struct samples {
    struct tally methods; /* names that are safe for a terminal; the counters are the caller's */
    uint64_t event_count;
    uint64_t weight;
    bool has_weights;         /* some event had the field to weigh by */
    bool is_weight_time;      /* and it was a timespan */
    struct tally other_types; /* that occur, and have stack traces */
};

/* There is at least one frame, and the innermost comes first. */
typedef void stack_fn(void *context, const struct frame *frames, size_t count, uint64_t weight);

/* Calls `on_stack` once for each distinct constant, not once for each event. */
void samples_read(struct samples *samples, const struct sample_query *query, struct jfrc_chunk *chunk,
                  stack_fn *on_stack, void *context);

/* Adds all but the methods, whose counters only the caller understands. */
void samples_add(struct samples *sum, const struct samples *part);

/* Says what else there is if the query found nothing. */
void samples_explain_absence(const struct samples *samples, const struct sample_query *query);

void samples_free(struct samples *samples);

static inline const char *sample_event(const struct sample_query *query)
{
    return query->event ? query->event : "ExecutionSample";
}

#endif
