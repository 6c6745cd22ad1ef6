/* The JSON of the JDK's tool, laid out as it does or with one event on a line. */
#include <math.h>

#include "render/numbers.h"
#include "render/scalars.h"
#include "render/times.h"

enum {
    ONE_LINE = 0, /* in place of a level of indentation */
    EVENT_LEVEL = 2,
    BATCH = 12, /* members that are decoded at once; they are on the stack at every level */
};

/* The texts between the values, which are the same for every value of a type. */
enum piece {
    PIECE_KEY,
    PIECE_STRUCT_END,
};

static void put_members(struct printer *printer, const struct jfrc_value *value, size_t level);

static size_t deeper(size_t level)
{
    return level == ONE_LINE ? ONE_LINE : level + 1;
}

static void put_break(struct printer *printer, size_t level)
{
    if (level != ONE_LINE) {
        put_char(&printer->out, '\n');
        put_indent(printer, level);
    }
}

static void put_punctuation(struct printer *printer, char mark, size_t level)
{
    put_char(&printer->out, mark);
    if (level != ONE_LINE)
        put_char(&printer->out, ' ');
}

static void put_quoted(struct printer *printer, const char *text)
{
    put_char(&printer->out, '"');
    put_escaped(&printer->out, ESCAPE_JSON, text, strlen(text));
    put_char(&printer->out, '"');
}

static void put_key(struct printer *printer, const char *name, size_t level)
{
    put_break(printer, level);
    put_quoted(printer, name);
    put_punctuation(printer, ':', level);
}

static void make_piece(struct printer *printer, enum piece piece, const void *owner, size_t level)
{
    if (piece == PIECE_KEY) {
        put_key(printer, jfrc_field_name(owner), deeper(level));
    } else {
        put_break(printer, level);
        put_char(&printer->out, '}');
    }
}

/* `owner` is the field that the piece depends on, if any. Its address has 48 bits, and a level 12. */
__attribute__((always_inline)) static inline void put_piece(struct printer *printer, enum piece piece,
                                                            const void *owner, size_t level)
{
    uint64_t key = (uint64_t)1 << 63 | ((uint64_t)piece << 60 ^ (uint64_t)level << 48 ^ (uintptr_t)owner);
    if (printer_recall(printer, key))
        return;
    size_t start = printer->out.size;
    make_piece(printer, piece, owner, level);
    printer_remember(printer, key, start);
}

/* What jfrc_members_decode() leaves: a struct, an array or a string. */
static void put_value(struct printer *printer, const struct jfrc_value *value, size_t level)
{
    if (value->kind != JFRC_KIND_STRUCT && value->kind != JFRC_KIND_ARRAY) {
        put_char(&printer->out, '"');
        put_scalar(printer, value, ESCAPE_JSON);
        put_char(&printer->out, '"');
        return;
    }
    struct visit visit;
    enum entry entry = printer_enter(printer, value, level, &visit);
    if (entry == ENTRY_NEW) {
        put_members(printer, value, level);
        printer_leave(printer, &visit);
    } else if (entry == ENTRY_CUT) {
        put(&printer->out, "null");
    }
}

static void put_constant(struct printer *printer, uint32_t number, size_t level)
{
    struct jfrc_value constant = jfrc_chunk_constant(printer->chunk, number);
    put_value(printer, &constant, level);
}

__attribute__((always_inline)) static inline void put_integer(struct printer *printer,
                                                              const struct jfrc_decoded *member)
{
    struct buffer *out = &printer->out;
    if (member->flags & (JFRC_FIELD_IS_TIMESPAN | JFRC_FIELD_IS_TIMESTAMP)) {
        put_char(out, '"');
        if (member->flags & JFRC_FIELD_IS_TIMESPAN)
            put_iso_duration(out, member->time);
        else
            put_iso_instant(out, member->time, printer->utc_offset_s);
        put_char(out, '"');
    } else if (member->kind == JFRC_KIND_CHAR) {
        put_char(out, '"');
        put_utf16_unit(out, ESCAPE_JSON, (uint16_t)member->integer);
        put_char(out, '"');
    } else if (member->flags & JFRC_FIELD_IS_UNSIGNED) {
        put_unsigned(out, (uint64_t)member->integer, 1);
    } else {
        put_signed(out, member->integer);
    }
}

__attribute__((always_inline)) static inline void put_decoded(struct printer *printer,
                                                              const struct jfrc_decoded *member, size_t level)
{
    struct buffer *out = &printer->out;
    enum jfrc_kind kind = member->kind;
    if (kind >= JFRC_KIND_BYTE && kind <= JFRC_KIND_LONG) {
        put_integer(printer, member);
    } else if (kind == JFRC_KIND_STRUCT) {
        if (!printer_recall(printer, printer_key(member->constant, level)))
            put_constant(printer, member->constant, level);
    } else if (kind == JFRC_KIND_STRING) {
        put_char(out, '"');
        put_escaped(out, ESCAPE_JSON, member->text, member->length);
        put_char(out, '"');
    } else if (kind == JFRC_KIND_BOOLEAN) {
        put(out, member->integer ? "true" : "false");
    } else if (kind != JFRC_KIND_NULL && isfinite(member->real)) {
        put_real(out, member->real, kind == JFRC_KIND_FLOAT);
    } else {
        put(out, "null");
    }
}

static inline void put_comma(struct buffer *out, size_t bytes)
{
    memcpy(buffer_room(out, 2), (char[]){',', ' '}, 2);
    out->size += bytes;
}

/* Every member gets a comma after it, and the last one's is taken back. */
static void put_members(struct printer *printer, const struct jfrc_value *value, size_t level)
{
    bool is_struct = value->kind == JFRC_KIND_STRUCT;
    size_t inner = is_struct ? deeper(level) : level;
    size_t comma_bytes = level == ONE_LINE ? 1 : 2;
    put_char(&printer->out, is_struct ? '{' : '[');
    size_t start = printer->out.size;
    struct jfrc_members members = jfrc_value_members(*value);
    printer_limit_frames(printer, value, &members);
    while (members.left > 0 && printer_has_room(printer)) {
        struct jfrc_decoded batch[BATCH];
        size_t count = jfrc_members_decode(&members, batch, BATCH);
        for (const struct jfrc_decoded *member = batch; member < batch + count; member++) {
            if (is_struct)
                put_piece(printer, PIECE_KEY, member->field, level);
            put_decoded(printer, member, inner);
            put_comma(&printer->out, comma_bytes);
        }
        struct jfrc_value other;
        if (count < BATCH && printer_next(printer, &members, &other)) {
            if (is_struct)
                put_piece(printer, PIECE_KEY, other.field, level);
            put_value(printer, &other, inner);
            put_comma(&printer->out, comma_bytes);
        }
    }
    if (printer->out.size > start)
        printer->out.size -= comma_bytes;
    if (is_struct)
        put_piece(printer, PIECE_STRUCT_END, NULL, level);
    else
        put_char(&printer->out, ']');
}

/* Moves the output from `start` on into the forms, after its size. */
static void keep_joint(struct printer *printer, size_t start)
{
    size_t size = printer->out.size - start;
    put_bytes(&printer->form_text, &size, sizeof size);
    put_bytes(&printer->form_text, printer->out.data + start, size);
    buffer_room(&printer->form_text, SHORT_FRAGMENT_BYTES);
    printer->out.size = start;
}

/* A form is all of an event but its values: a joint before each, and one after the last. */
static void make_form(struct printer *printer, const struct jfrc_type *type, size_t level)
{
    size_t start = printer->out.size, inner = deeper(level);
    put_char(&printer->out, '{');
    put_key(printer, "type", inner);
    put_quoted(printer, jfrc_type_name(type));
    put_punctuation(printer, ',', level);
    put_key(printer, "values", inner);
    put_char(&printer->out, '{');
    const struct jfrc_field *field;
    for (size_t i = 0; (field = jfrc_type_field(type, i)); i++) {
        if (i > 0)
            put_punctuation(printer, ',', level);
        make_piece(printer, PIECE_KEY, field, inner);
        keep_joint(printer, start);
    }
    make_piece(printer, PIECE_STRUCT_END, NULL, inner);
    make_piece(printer, PIECE_STRUCT_END, NULL, level);
    keep_joint(printer, start);
}

/* Valid until the next call. A printer has one format, and so one level for its events. */
static const char *form_of(struct printer *printer, const struct jfrc_type *type, size_t level)
{
    if (type != printer->form_type) {
        size_t known = printer->forms.count;
        uint64_t *start =
            tally_get(&printer->forms, &(uintptr_t){(uintptr_t)type}, sizeof(uintptr_t))->counts;
        if (printer->forms.count > known) {
            *start = printer->form_text.size;
            make_form(printer, type, level);
        }
        printer->form_type = type;
        printer->form_start = *start;
    }
    return printer->form_text.data + printer->form_start;
}

/* Returns the next joint. */
static inline const char *put_joint(struct buffer *out, const char *joint)
{
    size_t size;
    memcpy(&size, joint, sizeof size);
    joint += sizeof size;
    char *room = buffer_room(out, size + SHORT_FRAGMENT_BYTES);
    out->size += size;
    for (size_t done = 0; done < size; done += SHORT_FRAGMENT_BYTES)
        memcpy(room + done, joint + done, SHORT_FRAGMENT_BYTES);
    return joint + size;
}

static void put_event(struct printer *printer, const struct jfrc_value *event, size_t level)
{
    const char *joint = form_of(printer, event->type, level);
    size_t inner = deeper(deeper(level));
    for (struct jfrc_members members = jfrc_value_members(*event);
         members.left > 0 && printer_has_room(printer);) {
        struct jfrc_decoded batch[BATCH];
        size_t count = jfrc_members_decode(&members, batch, BATCH);
        for (const struct jfrc_decoded *member = batch; member < batch + count; member++) {
            joint = put_joint(&printer->out, joint);
            put_decoded(printer, member, inner);
        }
        struct jfrc_value other;
        if (count < BATCH && printer_next(printer, &members, &other)) {
            joint = put_joint(&printer->out, joint);
            put_value(printer, &other, inner);
        }
    }
    put_joint(&printer->out, joint);
}

static void put_indented_event(struct printer *printer, const struct jfrc_value *event)
{
    put_event(printer, event, EVENT_LEVEL);
}

static void put_event_line(struct printer *printer, const struct jfrc_value *event)
{
    put_event(printer, event, ONE_LINE);
    put_char(&printer->out, '\n');
}

static void put_field_value(struct printer *printer, const struct jfrc_value *value)
{
    put_value(printer, value, deeper(deeper(EVENT_LEVEL)));
}

const struct print_format json_format = {
    .opening = "{\n  \"recording\": {\n    \"events\": [",
    .separator = ", ",
    .closing = "]\n  }\n}\n",
    .put_event = put_indented_event,
    .put_field_value = put_field_value,
};

const struct print_format json_lines_format = {"", "", "", put_event_line, NULL};
