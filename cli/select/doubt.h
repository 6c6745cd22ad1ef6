/* Whether a name that the user gave was found in the input, and if not, what was probably meant. */
#ifndef JFRC_CLI_DOUBT_H
#define JFRC_CLI_DOUBT_H

#include <stdbool.h>

#include "support/buffer.h"

enum {
    MAX_SLIPS = 2, /* a name that is further from every other is absent, not misspelt */
};

/* How far a name got. The failure that got furthest is the one to report. */
enum doubt_stage {
    DOUBT_UNCHECKED,
    DOUBT_TYPE,  /* no type has that name */
    DOUBT_FIELD, /* the type has no such field */
    DOUBT_USE,   /* the field cannot be used in that way */
    DOUBT_NONE,  /* all is well */
};

/* Starts zeroed. */
struct doubt {
    enum doubt_stage stage;
    size_t distance; /* to the nearest name */
    struct buffer text;
};

/* Keeps the text if this failure got further than the one before, or as far with a nearer name. */
__attribute__((format(printf, 4, 5))) void doubt_note(struct doubt *doubt, enum doubt_stage stage,
                                                      size_t distance, const char *format, ...);

/* Keeps whichever of the two got further. */
void doubt_merge(struct doubt *sum, struct doubt *part);

/* Notes that `given` is not the type `name`, which may also be given by its simple name. */
void doubt_note_type(struct doubt *doubt, const char *given, const char *name);

/* The slips of the keyboard that make one name of the other. Case does not count. */
size_t name_distance(const char *a, const char *b);

#endif
