/* The stack traces of a chunk's samples, with methods by name so that chunks and runs can be added up. */
#ifndef JFRC_CLI_SAMPLES_H
#define JFRC_CLI_SAMPLES_H

#include "select/doubt.h"
#include "select/literals.h"
#include "select/selection.h"
#include "support/tally.h"

#define SAMPLES_HELP                                                                \
    "  --event NAME       the event type (default ExecutionSample, or --events),\n" \
    "                     or cpu, or wall\n"                                        \
    "  --weight FIELD     add up this field instead of counting events\n"           \
    "  --lines            tell a method's lines apart\n"                            \
    "  --symbols DIR      look there too for the debugging information of native\n" \
    "                     code; may be repeated. 'off' shows frames as recorded\n"

struct sample_query {
    struct selection *selection;
    const char *types;  /* a list of names that narrows the selection, or NULL */
    const char *event;  /* what to call the events */
    const char *weight; /* a field's name, or NULL to count */
    const char *by;     /* the text of --by; if there is one, each stack's outermost frame is its group */
    bool has_threads;   /* the outermost frame but for that one is the thread */
    bool is_wall;
    bool has_parameters;
    bool has_lines;
    bool names_lines; /* so each line is a method of its own */
};

/* For each option, before the selection sees it: turns the events cpu and wall into their types. */
char *sample_query_alias(struct sample_query *query, int option, char *text);

/* For each option that the selection took. */
void sample_query_note(struct sample_query *query, int option, const char *text);

/* After the last option. */
void sample_query_finish(struct sample_query *query);

/* A group or thread poses as a method "[NAME]". Its line is 1, or 0 where the event has none. */
struct frame {
    uint32_t method; /* an index in the tally of methods */
    uint32_t line;   /* 0 if unknown or not asked for */
};

/* Starts zeroed. */
struct samples {
    struct tally methods;    /* names that are safe for a terminal; the counters are the caller's */
    struct tally *spellings; /* NULL, or remembers how chunks spell the methods, for reading many */
    uint64_t event_count;
    uint64_t weight;
    struct doubt weight_doubt;
    enum dimension dimension; /* of the weights */
    struct tally types;       /* that occur, and have stack traces; counter 0 is 1 for those asked for */
};

/* What the events of one stack add up to. */
struct stack_sum {
    uint64_t weight;
    uint64_t event_count;
    double squares; /* of the weights */
};

/* There is at least one frame besides group and thread, and the innermost comes first. */
typedef void stack_fn(void *context, const struct frame *frames, size_t count, const struct stack_sum *sum);

/* Calls `on_stack` once for each distinct constant, not once for each event. */
void samples_read(struct samples *samples, const struct sample_query *query, struct jfrc_chunk *chunk,
                  stack_fn *on_stack, void *context);

/* Adds all but the methods, whose counters only the caller understands. */
void samples_add(struct samples *sum, struct samples *part);

/* Says what else there is if the query found nothing. Returns `status`, or STATUS_USAGE for a misspelling. */
int samples_conclude(struct samples *samples, const struct sample_query *query, int status);

void samples_free(struct samples *samples);

#endif
