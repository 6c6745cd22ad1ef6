/* An event's fields, as a viewer lists them beside a slice. */
#ifndef JFRC_CLI_TIMELINE_ARGUMENTS_H
#define JFRC_CLI_TIMELINE_ARGUMENTS_H

#include <jfrcore_reader.h>

#include "support/buffer.h"

struct arguments {
    struct buffer *out;
    uint64_t stack_depth; /* also the most elements of an array */
    struct buffer text;   /* starts zeroed, and must be freed */
};

/* Ends a record with its "args". `group` may be NULL. */
void put_arguments(struct arguments *arguments, struct jfrc_value event, const char *group);

#endif
