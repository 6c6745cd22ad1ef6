/*
 * Just enough of a class file editor to add constants, fields and methods, and to replace methods.
 *
 * The input is anybody's and not yet verified: reading is bounded, and a file that makes no sense is
 * left for the VM to refuse.
 */
#ifndef JFRC_CLASSFILE_CLASSFILE_H
#define JFRC_CLASSFILE_CLASSFILE_H

#include <jvmti.h>

#include "jfr/constants/intern.h"
#include "jfr/format/cursor.h"

enum jfrc_opcode {
    JFRC_OP_NOP = 0x00,
    JFRC_OP_ICONST_0 = 0x03,
    JFRC_OP_SIPUSH = 0x11,
    JFRC_OP_LDC_W = 0x13,
    JFRC_OP_LLOAD_0 = 0x1e,
    JFRC_OP_LLOAD_1 = 0x1f,
    JFRC_OP_ALOAD_0 = 0x2a,
    JFRC_OP_ALOAD_1 = 0x2b,
    JFRC_OP_ISTORE = 0x36,
    JFRC_OP_ASTORE = 0x3a,
    JFRC_OP_ISTORE_0 = 0x3b,
    JFRC_OP_ASTORE_0 = 0x4b,
    JFRC_OP_POP = 0x57,
    JFRC_OP_DUP = 0x59,
    JFRC_OP_IINC = 0x84,
    JFRC_OP_IFEQ = 0x99,
    JFRC_OP_IF_ACMPEQ = 0xa5,
    JFRC_OP_JSR = 0xa8,
    JFRC_OP_TABLESWITCH = 0xaa,
    JFRC_OP_LOOKUPSWITCH = 0xab,
    JFRC_OP_IRETURN = 0xac,
    JFRC_OP_LRETURN = 0xad,
    JFRC_OP_ARETURN = 0xb0,
    JFRC_OP_RETURN = 0xb1,
    JFRC_OP_GETFIELD = 0xb4,
    JFRC_OP_PUTFIELD = 0xb5,
    JFRC_OP_INVOKEVIRTUAL = 0xb6,
    JFRC_OP_INVOKESPECIAL = 0xb7,
    JFRC_OP_INVOKESTATIC = 0xb8,
    JFRC_OP_INVOKEINTERFACE = 0xb9,
    JFRC_OP_NEW = 0xbb,
    JFRC_OP_NEWARRAY = 0xbc,
    JFRC_OP_ANEWARRAY = 0xbd,
    JFRC_OP_ATHROW = 0xbf,
    JFRC_OP_CHECKCAST = 0xc0,
    JFRC_OP_MONITOREXIT = 0xc3,
    JFRC_OP_WIDE = 0xc4,
    JFRC_OP_MULTIANEWARRAY = 0xc5,
    JFRC_OP_IFNULL = 0xc6,
    JFRC_OP_IFNONNULL = 0xc7,
    JFRC_OP_GOTO_W = 0xc8,
    JFRC_OP_JSR_W = 0xc9,
};

/* A field or a method. */
struct jfrc_member {
    uint16_t flags, name, descriptor;
    struct jfrc_cursor attributes; /* with their count */
    bool is_removed;
};

struct jfrc_members {
    struct jfrc_member *items; /* those of the input; only `flags` and `is_removed` may be changed */
    size_t count;
    struct jfrc_bytes added;
    size_t added_count;
};

struct jfrc_classfile {
    struct jfrc_cursor head;   /* up to the end of the constant pool */
    const uint8_t **constants; /* by index, at their tag */
    size_t constant_count;
    struct jfrc_bytes added_constants;
    size_t added_constant_count;
    uint16_t stack_map_name, throwable_class; /* added constants that edited methods share; 0 until then */

    uint16_t major_version;
    uint16_t flags, this_class, super_class;
    struct jfrc_cursor identity; /* from the flags to the end of the interfaces */
    struct jfrc_members fields, methods;
    struct jfrc_cursor attributes;
};

static inline uint16_t jfrc_read_u2(struct jfrc_cursor *cursor)
{
    const uint8_t *at = jfrc_cursor_take(cursor, 2);
    return (uint16_t)(at ? at[0] << 8 | at[1] : 0);
}

static inline uint32_t jfrc_read_u4(struct jfrc_cursor *cursor)
{
    uint32_t high = jfrc_read_u2(cursor);
    return high << 16 | jfrc_read_u2(cursor);
}

static inline void jfrc_put_u2(struct jfrc_bytes *out, size_t value)
{
    out->failed |= value > UINT16_MAX;
    jfrc_bytes_put_big_endian(out, value, 2);
}

static inline size_t jfrc_copy_u2(struct jfrc_cursor *in, struct jfrc_bytes *out)
{
    size_t value = jfrc_read_u2(in);
    jfrc_put_u2(out, value);
    return value;
}

static inline void jfrc_put_rest(struct jfrc_bytes *out, struct jfrc_cursor rest)
{
    jfrc_bytes_put(out, rest.at, jfrc_cursor_left(&rest));
}

/* Reads one attribute: returns its content, and its name's index in `name`. */
struct jfrc_cursor jfrc_read_attribute(struct jfrc_cursor *cursor, uint16_t *name);
void jfrc_put_attribute(struct jfrc_bytes *out, uint16_t name, const struct jfrc_bytes *content);

/* Borrows `data`. Call jfrc_classfile_free() whatever the result. */
bool jfrc_classfile_parse(struct jfrc_classfile *file, const uint8_t *data, size_t size);
void jfrc_classfile_free(struct jfrc_classfile *file);

/* Appends the edited file to `out`, which fails if it would pass a limit of the format. */
void jfrc_classfile_write(const struct jfrc_classfile *file, struct jfrc_bytes *out);

/* The same as the result of a ClassFileLoadHook. False, with nothing set, if that cannot be done. */
bool jfrc_classfile_hand_back(const struct jfrc_classfile *file, jvmtiEnv *jvmti, jint *new_size,
                              unsigned char **new_data);

/* These read constants of the input. The text is modified UTF-8, not terminated, and null for a bad index. */
struct jfrc_text jfrc_classfile_text(const struct jfrc_classfile *file, uint16_t index);
struct jfrc_text jfrc_classfile_class_name(const struct jfrc_classfile *file, uint16_t index);
bool jfrc_classfile_class_is(const struct jfrc_classfile *file, uint16_t index, const char *name);
bool jfrc_classfile_text_is(const struct jfrc_classfile *file, uint16_t index, const char *text);
int32_t jfrc_classfile_integer(const struct jfrc_classfile *file, uint16_t index);

/* Indexes of constants: a class and two texts. All are 0 for a bad index. */
struct jfrc_member_ref {
    uint16_t class, name, descriptor;
};

struct jfrc_member_ref jfrc_classfile_member_ref(const struct jfrc_classfile *file, uint16_t index);

/* NULL `descriptor` matches any. */
struct jfrc_member *jfrc_classfile_find(const struct jfrc_classfile *file, const struct jfrc_members *members,
                                        const char *name, const char *descriptor);

/* These return the new constant's index. */
uint16_t jfrc_classfile_add_text(struct jfrc_classfile *file, const char *text);
uint16_t jfrc_classfile_add_class(struct jfrc_classfile *file, const char *name);
uint16_t jfrc_classfile_add_field_ref(struct jfrc_classfile *file, const char *class_name, const char *name,
                                      const char *descriptor);
uint16_t jfrc_classfile_add_method_ref(struct jfrc_classfile *file, const char *class_name, const char *name,
                                       const char *descriptor);

/* Appends a member up to its attributes. The caller appends those, with their count, to the result. */
struct jfrc_bytes *jfrc_classfile_begin_member(struct jfrc_members *members, uint16_t flags, uint16_t name,
                                               uint16_t descriptor);

/* Adds a field, or a method without code. */
void jfrc_classfile_add_member(struct jfrc_classfile *file, struct jfrc_members *members, uint16_t flags,
                               const char *name, const char *descriptor);

/* For code without branches, that needs at most five words of stack and three of locals. */
void jfrc_classfile_add_method(struct jfrc_classfile *file, uint16_t flags, const char *name,
                               const char *descriptor, const uint8_t *code, size_t code_bytes);

/* The same with branches to one `target` below 64, where the stack is empty and the locals are as at the
 * start. */
void jfrc_classfile_add_branching_method(struct jfrc_classfile *file, uint16_t flags, const char *name,
                                         const char *descriptor, const uint8_t *code, size_t code_bytes,
                                         uint8_t target);

void jfrc_classfile_copy_method(struct jfrc_classfile *file, const struct jfrc_member *method,
                                const char *new_name);

#endif
