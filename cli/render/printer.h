/*
 * What the formats of `print` share. Most of their output is the same few constants again and again,
 * so the text of each is kept and copied; and constants may form circles, which are cut here.
 */
#ifndef JFRC_CLI_PRINTER_H
#define JFRC_CLI_PRINTER_H

#include <jfrcore_reader.h>

#include "support/tally.h"

enum {
    PRINTER_MAX_DEPTH = 1024,
    PRINTER_MAX_EVENT_BYTES = 64 << 20, /* constants that share others can expand without end */
};

struct printer;

struct print_format {
    const char *opening;
    const char *separator; /* between events */
    const char *closing;
    void (*put_event)(struct printer *printer, const struct jfrc_value *event);
    /* A struct as it appears in a field of an event. NULL in the formats that do not imitate the JDK. */
    void (*put_field_value)(struct printer *printer, const struct jfrc_value *value);
};

extern const struct print_format json_format;
extern const struct print_format json_lines_format;
extern const struct print_format xml_format;
extern const struct print_format text_format;

/* Starts zeroed but for the settings. */
struct printer {
    size_t stack_depth;
    bool is_exact;
    int32_t utc_offset_s;

    struct buffer out;
    struct buffer scratch;
    bool is_past_limit; /* an event was too deep or too large, and its text is not whole */

    size_t event_start;               /* in `out` */
    uint32_t path[PRINTER_MAX_DEPTH]; /* the constants being printed, outermost first */
    size_t depth;
    uint64_t cut_count;
    struct fragment *fragments;
    uint32_t generation; /* of the fragments that are valid */
    struct buffer fragment_text;
    struct tally stand_ins; /* by constant; the counters are a start and a size in the text below */
    struct buffer stand_in_text;
};

/* A struct or array that is being printed. */
struct visit {
    uint64_t key;
    size_t start;
    uint64_t cut_count;
};

enum entry {
    ENTRY_NEW,    /* print the value, then call printer_leave() */
    ENTRY_COPIED, /* its text has been appended */
    ENTRY_CUT,    /* print a null instead */
};

/* Constants are numbered within their chunk, so this comes before each. */
void printer_begin_chunk(struct printer *printer);
void printer_put_event(struct printer *printer, const struct print_format *format,
                       const struct jfrc_value *event);
void printer_free(struct printer *printer);

/* Until the next chunk, prints `text` in place of the constant. */
void printer_set_stand_in(struct printer *printer, uint32_t constant, const char *text, size_t size);

/* `variant` tells apart the ways in which one constant is printed, such as its indentation. */
enum entry printer_enter(struct printer *printer, const struct jfrc_value *value, size_t variant,
                         struct visit *visit);
void printer_leave(struct printer *printer, const struct visit *visit);

/*
 * Appends the text that is kept under `key`, if there is any; and keeps the output from `start` on. Keys
 * with the top bit set are free for a format's own use, until the next chunk.
 */
bool printer_recall(struct printer *printer, uint64_t key);
void printer_remember(struct printer *printer, uint64_t key, size_t start);

/* True for the type "jdk.types.NAME", as any format spells it. */
bool is_jdk_type(const struct jfrc_type *type, const char *name);

/* The array's elements or the struct's fields; of stack frames, no more than the stack depth. */
struct jfrc_members printer_members(const struct printer *printer, const struct jfrc_value *value);

/* False once the event has grown past the limit. */
static inline bool printer_has_room(struct printer *printer)
{
    if (printer->out.size - printer->event_start > PRINTER_MAX_EVENT_BYTES)
        printer->is_past_limit = true;
    return !printer->is_past_limit;
}

static inline bool printer_next(struct printer *printer, struct jfrc_members *members,
                                struct jfrc_value *member)
{
    return members->left > 0 && printer_has_room(printer) && jfrc_members_next(members, member);
}

static inline void put_indent(struct printer *printer, size_t level)
{
    put_repeated(&printer->out, ' ', 2 * level);
}

#endif
