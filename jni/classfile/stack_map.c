#include "jni/classfile/stack_map.h"

/* Kinds of frame and of verification type. */
enum {
    FRAME_ONE_ITEM = 64, /* those below have no items; both keep a small offset in the kind */
    FRAME_RESERVED = 128,
    FRAME_ONE_ITEM_EXTENDED = 247,
    FRAME_SAME_EXTENDED = 251, /* the three before drop locals, and the three after add some */
    FRAME_FULL = 255,

    TYPE_OBJECT = 7,
    TYPE_UNINITIALIZED = 8,
};

struct types {
    size_t count;
    struct jfrc_cursor items;
};

struct frame {
    uint8_t kind; /* in its long form */
    size_t delta;
    struct types locals, stack;
};

static struct types read_types(struct jfrc_cursor *in, size_t count)
{
    struct types types = {count, *in};
    for (; count > 0 && !in->failed; count--) {
        uint8_t type = jfrc_cursor_byte(in);
        if (type == TYPE_OBJECT || type == TYPE_UNINITIALIZED)
            jfrc_read_u2(in);
    }
    return types;
}

static struct frame read_frame(struct jfrc_cursor *in)
{
    struct frame frame = {.kind = jfrc_cursor_byte(in)};
    frame.delta = frame.kind < FRAME_RESERVED ? frame.kind % FRAME_ONE_ITEM : jfrc_read_u2(in);
    if (frame.kind < FRAME_RESERVED)
        frame.kind = frame.kind < FRAME_ONE_ITEM ? FRAME_SAME_EXTENDED : FRAME_ONE_ITEM_EXTENDED;

    if (frame.kind == FRAME_FULL) {
        frame.locals = read_types(in, jfrc_read_u2(in));
        frame.stack = read_types(in, jfrc_read_u2(in));
    } else if (frame.kind > FRAME_SAME_EXTENDED) {
        frame.locals = read_types(in, (size_t)frame.kind - FRAME_SAME_EXTENDED);
    } else if (frame.kind == FRAME_ONE_ITEM_EXTENDED) {
        frame.stack = read_types(in, 1);
    }
    return frame;
}

static void put_types(struct types types, bool with_count, struct jfrc_moves moves, struct jfrc_bytes *out)
{
    if (with_count)
        jfrc_put_u2(out, types.count);
    for (; types.count > 0 && !types.items.failed; types.count--) {
        uint8_t type = jfrc_cursor_byte(&types.items);
        jfrc_bytes_put_byte(out, type);
        if (type == TYPE_OBJECT)
            jfrc_copy_u2(&types.items, out);
        else if (type == TYPE_UNINITIALIZED)
            jfrc_put_u2(out, jfrc_moved(moves, jfrc_read_u2(&types.items)));
    }
}

/* A frame's offset counts from the byte after that of the frame before, which is `*base`. */
static void put_frame(const struct frame *frame, size_t old_offset, struct jfrc_moves moves, size_t *base,
                      struct jfrc_bytes *out)
{
    size_t offset = jfrc_moved(moves, old_offset);
    jfrc_bytes_put_byte(out, frame->kind);
    jfrc_put_u2(out, offset - *base);
    *base = offset + 1;
    put_types(frame->locals, frame->kind == FRAME_FULL, moves, out);
    put_types(frame->stack, frame->kind == FRAME_FULL, moves, out);
}

void jfrc_stack_map_copy(struct jfrc_cursor in, struct jfrc_moves moves, uint16_t thrown_class,
                         struct jfrc_bytes *out)
{
    size_t count = jfrc_read_u2(&in), old_base = 0, base = 0;
    jfrc_put_u2(out, count + (thrown_class != 0));
    for (; count > 0 && !out->failed; count--) {
        struct frame frame = read_frame(&in);
        put_frame(&frame, old_base + frame.delta, moves, &base, out);
        old_base += frame.delta + 1;
        out->failed |= in.failed;
    }
    if (thrown_class) {
        const uint8_t type[] = {TYPE_OBJECT, (uint8_t)(thrown_class >> 8), (uint8_t)thrown_class};
        const struct frame frame = {.kind = FRAME_FULL,
                                    .stack = {1, {.at = type, .end = type + sizeof type}}};
        put_frame(&frame, moves.code_bytes, moves, &base, out);
    }
}

bool jfrc_stack_map_keeps_first_local(struct jfrc_cursor in, size_t local_count)
{
    for (size_t count = jfrc_read_u2(&in); count > 0; count--) {
        struct frame frame = read_frame(&in);
        size_t dropped = 0;
        if (frame.kind == FRAME_FULL)
            dropped = local_count;
        else if (frame.kind > FRAME_ONE_ITEM_EXTENDED && frame.kind < FRAME_SAME_EXTENDED)
            dropped = (size_t)FRAME_SAME_EXTENDED - frame.kind;
        if (dropped >= local_count &&
            (frame.locals.count == 0 || jfrc_cursor_byte(&frame.locals.items) != TYPE_OBJECT))
            return false;
        local_count = local_count - dropped + frame.locals.count;
    }
    return true;
}
