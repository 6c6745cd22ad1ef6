#include "jni/classfile/prologue.h"

/* Kinds of stack map frame and of verification type (JVMS 4.7.4). */
enum {
    FRAME_ONE_ITEM = 64, /* those below have no items; both keep a small offset in the kind */
    FRAME_RESERVED = 128,
    FRAME_ONE_ITEM_EXTENDED = 247,
    FRAME_SAME_EXTENDED = 251,
    FRAME_FULL = 255,

    TYPE_OBJECT = 7,
    TYPE_UNINITIALIZED = 8,
};

static size_t copy_u2(struct jfrc_cursor *in, struct jfrc_bytes *out)
{
    size_t value = jfrc_read_u2(in);
    jfrc_put_u2(out, value);
    return value;
}

static void copy_offset(struct jfrc_cursor *in, struct jfrc_bytes *out)
{
    jfrc_put_u2(out, (size_t)jfrc_read_u2(in) + JFRC_PROLOGUE_BYTES);
}

/* A count, and rows of `columns` numbers of which the first `offsets` are offsets into the code. */
static void copy_table(struct jfrc_cursor *in, struct jfrc_bytes *out, size_t columns, size_t offsets)
{
    for (size_t rows = copy_u2(in, out); rows > 0 && !in->failed; rows--) {
        for (size_t column = 0; column < columns; column++) {
            if (column < offsets)
                copy_offset(in, out);
            else
                copy_u2(in, out);
        }
    }
}

static void copy_types(struct jfrc_cursor *in, struct jfrc_bytes *out, size_t count)
{
    for (; count > 0 && !in->failed; count--) {
        uint8_t type = jfrc_cursor_byte(in);
        jfrc_bytes_put_byte(out, type);
        if (type == TYPE_OBJECT)
            copy_u2(in, out);
        else if (type == TYPE_UNINITIALIZED)
            copy_offset(in, out);
    }
}

/* Each frame's offset is relative to the one before, so only the first moves. All are written in long form.
 */
static void copy_stack_map(struct jfrc_cursor *in, struct jfrc_bytes *out)
{
    size_t shift = JFRC_PROLOGUE_BYTES;
    for (size_t count = copy_u2(in, out); count > 0 && !in->failed; count--, shift = 0) {
        uint8_t kind = jfrc_cursor_byte(in);
        size_t delta = kind < FRAME_RESERVED ? kind % FRAME_ONE_ITEM : jfrc_read_u2(in);
        if (kind < FRAME_RESERVED)
            kind = kind < FRAME_ONE_ITEM ? FRAME_SAME_EXTENDED : FRAME_ONE_ITEM_EXTENDED;
        jfrc_bytes_put_byte(out, kind);
        jfrc_put_u2(out, delta + shift);

        if (kind == FRAME_FULL) {
            copy_types(in, out, copy_u2(in, out)); /* locals */
            copy_types(in, out, copy_u2(in, out)); /* stack */
        } else if (kind > FRAME_SAME_EXTENDED) {
            copy_types(in, out, (size_t)kind - FRAME_SAME_EXTENDED);
        } else if (kind == FRAME_ONE_ITEM_EXTENDED) {
            copy_types(in, out, 1);
        }
    }
}

/* False for an attribute that is dropped: others, such as type annotations, mean nothing to the VM. */
static bool copy_code_attribute(const struct jfrc_classfile *file, uint16_t name, struct jfrc_cursor in,
                                struct jfrc_bytes *out)
{
    struct jfrc_bytes content = {0};
    if (jfrc_classfile_text_is(file, name, "StackMapTable"))
        copy_stack_map(&in, &content);
    else if (jfrc_classfile_text_is(file, name, "LineNumberTable"))
        copy_table(&in, &content, 2, 1);
    else if (jfrc_classfile_text_is(file, name, "LocalVariableTable") ||
             jfrc_classfile_text_is(file, name, "LocalVariableTypeTable"))
        copy_table(&in, &content, 5, 1);
    else
        return false;
    content.failed |= in.failed;
    jfrc_put_attribute(out, name, &content);
    jfrc_bytes_free(&content);
    return true;
}

static void copy_code(const struct jfrc_classfile *file, struct jfrc_cursor in, const uint8_t *prologue,
                      struct jfrc_bytes *out)
{
    size_t max_stack = jfrc_read_u2(&in);
    jfrc_put_u2(out, max_stack > 0 ? max_stack : 1);
    copy_u2(&in, out); /* locals */

    size_t code_bytes = jfrc_read_u4(&in);
    const uint8_t *code = jfrc_cursor_take(&in, code_bytes);
    jfrc_put_u2(out, 0); /* the length has four bytes, but must fit in two */
    jfrc_put_u2(out, JFRC_PROLOGUE_BYTES + code_bytes);
    jfrc_bytes_put(out, prologue, JFRC_PROLOGUE_BYTES);
    jfrc_bytes_put(out, code, code ? code_bytes : 0);
    copy_table(&in, out, 4, 3); /* exception handlers */

    struct jfrc_bytes attributes = {0};
    size_t kept = 0;
    for (size_t count = jfrc_read_u2(&in); count > 0 && !in.failed; count--) {
        uint16_t name;
        struct jfrc_cursor content = jfrc_read_attribute(&in, &name);
        kept += copy_code_attribute(file, name, content, &attributes);
    }
    jfrc_put_u2(out, kept);
    jfrc_bytes_put(out, attributes.data, attributes.size);
    out->failed |= in.failed || attributes.failed;
    jfrc_bytes_free(&attributes);
}

void jfrc_classfile_add_prologue(struct jfrc_classfile *file, struct jfrc_member *method,
                                 const uint8_t prologue[JFRC_PROLOGUE_BYTES])
{
    method->is_removed = true;
    struct jfrc_bytes *out =
        jfrc_classfile_begin_member(&file->methods, method->flags, method->name, method->descriptor);
    struct jfrc_cursor in = method->attributes;
    for (size_t count = copy_u2(&in, out); count > 0; count--) {
        uint16_t name;
        struct jfrc_cursor content = jfrc_read_attribute(&in, &name);
        struct jfrc_bytes copy = {0};
        if (jfrc_classfile_text_is(file, name, "Code"))
            copy_code(file, content, prologue, &copy);
        else
            jfrc_put_rest(&copy, content);
        jfrc_put_attribute(out, name, &copy);
        jfrc_bytes_free(&copy);
    }
}
