/* Lists such as "File*,jdk.JavaMonitorEnter[duration>10ms,monitorClass=java.*]", parsed. */
#ifndef JFRC_CLI_PATTERNS_H
#define JFRC_CLI_PATTERNS_H

#include "select/doubt.h"
#include "select/literals.h"

/* The outcomes of a comparison that satisfy a condition. */
enum {
    IF_LESS = 1,
    IF_EQUAL = 2,
    IF_GREATER = 4,
};

/* Only the field's type tells what the value is, so it is kept in each form that it can have. */
struct condition {
    char *field;
    char *path;
    unsigned outcomes;
    bool is_negated; /* for != */
    char *text;
    char *glob;
    bool is_quantity;
    struct quantity quantity;
    struct moment moment;
};

struct pattern {
    char *name;
    char *glob;
    struct condition *conditions; /* all must hold */
    size_t condition_count;
    struct doubt doubt;
};

/* Starts zeroed. An event passes if it fits any of them. */
struct patterns {
    struct pattern *items;
    size_t count;
};

/* False, with the reason in `error`, for a wrong text. Either way, the result must be freed. */
bool patterns_parse(struct patterns *patterns, const char *text, struct buffer *error);
void patterns_free(struct patterns *patterns);

/* True for names with single dots between them. */
bool is_dotted_name(const char *text);

#endif
