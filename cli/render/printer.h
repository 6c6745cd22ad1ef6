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
    FRAGMENT_SLOT_BITS = 16,
    SHORT_FRAGMENT_BYTES = 32, /* so many are copied in one step, whatever of them is wanted */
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

/* The text of a key. A newcomer takes over the slot. */
struct fragment {
    uint64_t key;
    uint32_t generation;
    uint32_t start;
    uint32_t size;
};

/* Starts zeroed but for the settings. */
struct printer {
    size_t stack_depth;
    bool is_exact;
    int32_t utc_offset_s;

    struct jfrc_chunk *chunk;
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

    /* For a format that keeps the fixed text of each type of event, until the next chunk. */
    struct tally forms; /* by a type's address; counter 0 is a start in the text below */
    struct buffer form_text;
    const struct jfrc_type *form_type; /* the last that was looked up */
    size_t form_start;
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
void printer_begin_chunk(struct printer *printer, struct jfrc_chunk *chunk);
void printer_put_event(struct printer *printer, const struct print_format *format,
                       const struct jfrc_value *event);
void printer_free(struct printer *printer);

/* Until the next chunk, prints `text` in place of the constant. */
void printer_set_stand_in(struct printer *printer, uint32_t constant, const char *text, size_t size);

/* `variant` tells apart the ways in which one constant is printed, such as its indentation. */
enum entry printer_enter(struct printer *printer, const struct jfrc_value *value, size_t variant,
                         struct visit *visit);
void printer_leave(struct printer *printer, const struct visit *visit);

/* What printer_enter() keeps the text of a struct under. */
static inline uint64_t printer_key(uint32_t constant, size_t variant)
{
    return (uint64_t)variant << 32 | constant;
}

static inline struct fragment *printer_slot(const struct printer *printer, uint64_t key)
{
    return &printer->fragments[key * 0x9e3779b97f4a7c15U >> (64 - FRAGMENT_SLOT_BITS)];
}

/* Keeps the output from `start` on. Keys with the top bit set are a format's own, until the next chunk. */
void printer_remember(struct printer *printer, uint64_t key, size_t start);

/* Appends the text that is kept under `key`, if there is any. */
static inline bool printer_recall(struct printer *printer, uint64_t key)
{
    const struct fragment *known = printer_slot(printer, key);
    if (known->key != key || known->generation != printer->generation)
        return false;
    size_t size = known->size;
    const char *text = printer->fragment_text.data + known->start;
    char *room = buffer_room(&printer->out, size + SHORT_FRAGMENT_BYTES);
    printer->out.size += size;
    if (size <= SHORT_FRAGMENT_BYTES)
        memcpy(room, text, SHORT_FRAGMENT_BYTES);
    else
        memcpy(room, text, size);
    return true;
}

/* True for the type "jdk.types.NAME", as any format spells it. */
bool is_jdk_type(const struct jfrc_type *type, const char *name);

/* Leaves `value`, if it is an array of stack frames, no more members than the stack depth. */
static inline void printer_limit_frames(const struct printer *printer, const struct jfrc_value *value,
                                        struct jfrc_members *members)
{
    if (value->kind == JFRC_KIND_ARRAY && members->left > printer->stack_depth &&
        is_jdk_type(value->type, "StackFrame"))
        members->left = printer->stack_depth;
}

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
