#include "jni/classfile/classfile.h"

#include <stdlib.h>
#include <string.h>

#include "jni/java/java.h"

#define MAGIC 0xcafebabe

enum {
    CONSTANT_COUNT_OFFSET = 8,

    TAG_UTF8 = 1,
    TAG_INTEGER = 3,
    TAG_LONG = 5,
    TAG_DOUBLE = 6,
    TAG_CLASS = 7,
    TAG_FIELD_REF = 9,
    TAG_METHOD_REF = 10,
    TAG_INTERFACE_METHOD_REF = 11,
    TAG_NAME_AND_TYPE = 12,
};

/* By tag (JVMS 4.4); 0 for text and for what does not exist. */
static const uint8_t constant_bytes[] = {0, 0, 0, 4, 4, 8, 8, 2, 2, 4, 4, 4, 4, 0, 0, 3, 2, 4, 4, 2, 2};

struct jfrc_cursor jfrc_read_attribute(struct jfrc_cursor *cursor, uint16_t *name)
{
    *name = jfrc_read_u2(cursor);
    size_t size = jfrc_read_u4(cursor);
    const uint8_t *content = jfrc_cursor_take(cursor, size);
    return content ? (struct jfrc_cursor){.at = content, .end = content + size} : *cursor;
}

void jfrc_put_attribute(struct jfrc_bytes *out, uint16_t name, const struct jfrc_bytes *content)
{
    jfrc_put_u2(out, name);
    jfrc_bytes_put_big_endian(out, content->size, 4);
    jfrc_bytes_put(out, content->data, content->size);
    out->failed |= content->failed;
}

static struct jfrc_cursor read_attributes(struct jfrc_cursor *in)
{
    const uint8_t *start = in->at;
    uint16_t name;
    for (size_t count = jfrc_read_u2(in); count > 0; count--)
        jfrc_read_attribute(in, &name);
    return (struct jfrc_cursor){.at = start, .end = in->at};
}

static bool read_constants(struct jfrc_classfile *file, struct jfrc_cursor *in)
{
    size_t count = jfrc_read_u2(in);
    file->constants = calloc(count + 1, sizeof(const uint8_t *));
    if (!file->constants)
        return false;
    size_t i = 1;
    for (; i < count && !in->failed; i++) {
        file->constants[i] = in->at;
        uint8_t tag = jfrc_cursor_byte(in);
        if (tag != TAG_UTF8 && (tag >= sizeof constant_bytes || constant_bytes[tag] == 0))
            return false;
        jfrc_cursor_take(in, tag == TAG_UTF8 ? jfrc_read_u2(in) : constant_bytes[tag]);
        i += tag == TAG_LONG || tag == TAG_DOUBLE;
    }
    file->constant_count = in->failed ? 0 : count;
    return !in->failed && i == count;
}

static bool read_members(struct jfrc_members *members, struct jfrc_cursor *in)
{
    size_t count = jfrc_read_u2(in);
    members->items = calloc(count + 1, sizeof *members->items);
    for (; members->items && members->count < count; members->count++) {
        struct jfrc_member *member = &members->items[members->count];
        member->flags = jfrc_read_u2(in);
        member->name = jfrc_read_u2(in);
        member->descriptor = jfrc_read_u2(in);
        member->attributes = read_attributes(in);
    }
    return members->items && !in->failed;
}

bool jfrc_classfile_parse(struct jfrc_classfile *file, const uint8_t *data, size_t size)
{
    *file = (struct jfrc_classfile){0};
    struct jfrc_cursor in = {.at = data, .end = data + size};
    if (jfrc_read_u4(&in) != MAGIC)
        return false;
    file->major_version = (uint16_t)jfrc_read_u4(&in); /* after the minor one */
    if (!read_constants(file, &in))
        return false;
    file->head = (struct jfrc_cursor){.at = data, .end = in.at};

    file->identity.at = in.at;
    file->flags = jfrc_read_u2(&in);
    file->this_class = jfrc_read_u2(&in);
    file->super_class = jfrc_read_u2(&in);
    jfrc_cursor_take(&in, 2 * (size_t)jfrc_read_u2(&in));
    file->identity.end = in.at;

    if (!read_members(&file->fields, &in) || !read_members(&file->methods, &in))
        return false;
    file->attributes = read_attributes(&in);
    return !in.failed && in.at == in.end;
}

void jfrc_classfile_free(struct jfrc_classfile *file)
{
    free(file->constants);
    free(file->fields.items);
    free(file->methods.items);
    jfrc_bytes_free(&file->added_constants);
    jfrc_bytes_free(&file->fields.added);
    jfrc_bytes_free(&file->methods.added);
}

static void put_added(struct jfrc_bytes *out, const struct jfrc_bytes *added)
{
    jfrc_bytes_put(out, added->data, added->size);
    out->failed |= added->failed;
}

static void put_member_head(struct jfrc_bytes *out, uint16_t flags, uint16_t name, uint16_t descriptor)
{
    jfrc_put_u2(out, flags);
    jfrc_put_u2(out, name);
    jfrc_put_u2(out, descriptor);
}

static void write_members(const struct jfrc_members *members, struct jfrc_bytes *out)
{
    const struct jfrc_member *end = members->items + members->count;
    size_t count = members->added_count;
    for (const struct jfrc_member *member = members->items; member < end; member++)
        count += !member->is_removed;
    jfrc_put_u2(out, count);
    for (const struct jfrc_member *member = members->items; member < end; member++) {
        if (!member->is_removed) {
            put_member_head(out, member->flags, member->name, member->descriptor);
            jfrc_put_rest(out, member->attributes);
        }
    }
    put_added(out, &members->added);
}

void jfrc_classfile_write(const struct jfrc_classfile *file, struct jfrc_bytes *out)
{
    struct jfrc_cursor head = file->head;
    jfrc_bytes_put(out, jfrc_cursor_take(&head, CONSTANT_COUNT_OFFSET), CONSTANT_COUNT_OFFSET);
    jfrc_put_u2(out, jfrc_read_u2(&head) + file->added_constant_count);
    jfrc_put_rest(out, head);
    put_added(out, &file->added_constants);
    jfrc_put_rest(out, file->identity);
    write_members(&file->fields, out);
    write_members(&file->methods, out);
    jfrc_put_rest(out, file->attributes);
}

bool jfrc_classfile_hand_back(const struct jfrc_classfile *file, jvmtiEnv *jvmti, jint *new_size,
                              unsigned char **new_data)
{
    struct jfrc_bytes out = {0};
    jfrc_classfile_write(file, &out);
    bool done = !out.failed && (*jvmti)->Allocate(jvmti, (jlong)out.size, new_data) == JVMTI_ERROR_NONE;
    if (done) {
        memcpy(*new_data, out.data, out.size);
        *new_size = (jint)out.size;
    }
    jfrc_bytes_free(&out);
    return done;
}

/* What follows the tag; a failed cursor if the constant is not of that kind. */
static struct jfrc_cursor constant(const struct jfrc_classfile *file, uint16_t index, uint8_t tag)
{
    const uint8_t *at = index < file->constant_count ? file->constants[index] : NULL;
    return at && *at == tag ? (struct jfrc_cursor){.at = at + 1, .end = file->head.end}
                            : (struct jfrc_cursor){.failed = true};
}

struct jfrc_text jfrc_classfile_text(const struct jfrc_classfile *file, uint16_t index)
{
    struct jfrc_cursor in = constant(file, index, TAG_UTF8);
    size_t length = jfrc_read_u2(&in);
    return (struct jfrc_text){(const char *)jfrc_cursor_take(&in, length), length};
}

struct jfrc_text jfrc_classfile_class_name(const struct jfrc_classfile *file, uint16_t index)
{
    struct jfrc_cursor in = constant(file, index, TAG_CLASS);
    return jfrc_classfile_text(file, jfrc_read_u2(&in));
}

static bool is_text(struct jfrc_text found, const char *text)
{
    return found.data && found.length == strlen(text) && memcmp(found.data, text, found.length) == 0;
}

bool jfrc_classfile_class_is(const struct jfrc_classfile *file, uint16_t index, const char *name)
{
    return is_text(jfrc_classfile_class_name(file, index), name);
}

bool jfrc_classfile_text_is(const struct jfrc_classfile *file, uint16_t index, const char *text)
{
    return is_text(jfrc_classfile_text(file, index), text);
}

struct jfrc_member_ref jfrc_classfile_member_ref(const struct jfrc_classfile *file, uint16_t index)
{
    struct jfrc_cursor in = constant(file, index, TAG_METHOD_REF);
    if (in.failed)
        in = constant(file, index, TAG_INTERFACE_METHOD_REF);
    if (in.failed)
        in = constant(file, index, TAG_FIELD_REF);
    uint16_t class = jfrc_read_u2(&in);
    in = constant(file, jfrc_read_u2(&in), TAG_NAME_AND_TYPE);
    uint16_t name = jfrc_read_u2(&in);
    return (struct jfrc_member_ref){class, name, jfrc_read_u2(&in)};
}

int32_t jfrc_classfile_integer(const struct jfrc_classfile *file, uint16_t index)
{
    struct jfrc_cursor in = constant(file, index, TAG_INTEGER);
    return (int32_t)jfrc_read_u4(&in);
}

struct jfrc_member *jfrc_classfile_find(const struct jfrc_classfile *file, const struct jfrc_members *members,
                                        const char *name, const char *descriptor)
{
    for (struct jfrc_member *member = members->items; member < members->items + members->count; member++) {
        if (jfrc_classfile_text_is(file, member->name, name) &&
            (!descriptor || jfrc_classfile_text_is(file, member->descriptor, descriptor)))
            return member;
    }
    return NULL;
}

/* An index past the format's limit wraps, and then writing the count fails. */
static uint16_t begin_constant(struct jfrc_classfile *file, uint8_t tag, size_t first)
{
    jfrc_bytes_put_byte(&file->added_constants, tag);
    jfrc_put_u2(&file->added_constants, first);
    return (uint16_t)(file->constant_count + file->added_constant_count++);
}

static uint16_t add_pair(struct jfrc_classfile *file, uint8_t tag, uint16_t first, uint16_t second)
{
    uint16_t index = begin_constant(file, tag, first);
    jfrc_put_u2(&file->added_constants, second);
    return index;
}

uint16_t jfrc_classfile_add_text(struct jfrc_classfile *file, const char *text)
{
    uint16_t index = begin_constant(file, TAG_UTF8, strlen(text));
    jfrc_bytes_put(&file->added_constants, text, strlen(text));
    return index;
}

uint16_t jfrc_classfile_add_class(struct jfrc_classfile *file, const char *name)
{
    return begin_constant(file, TAG_CLASS, jfrc_classfile_add_text(file, name));
}

static uint16_t add_member_ref(struct jfrc_classfile *file, uint8_t tag, const char *class_name,
                               const char *name, const char *descriptor)
{
    uint16_t class = jfrc_classfile_add_class(file, class_name);
    uint16_t name_index = jfrc_classfile_add_text(file, name);
    return add_pair(file, tag, class,
                    add_pair(file, TAG_NAME_AND_TYPE, name_index, jfrc_classfile_add_text(file, descriptor)));
}

uint16_t jfrc_classfile_add_field_ref(struct jfrc_classfile *file, const char *class_name, const char *name,
                                      const char *descriptor)
{
    return add_member_ref(file, TAG_FIELD_REF, class_name, name, descriptor);
}

uint16_t jfrc_classfile_add_method_ref(struct jfrc_classfile *file, const char *class_name, const char *name,
                                       const char *descriptor)
{
    return add_member_ref(file, TAG_METHOD_REF, class_name, name, descriptor);
}

struct jfrc_bytes *jfrc_classfile_begin_member(struct jfrc_members *members, uint16_t flags, uint16_t name,
                                               uint16_t descriptor)
{
    members->added_count++;
    put_member_head(&members->added, flags, name, descriptor);
    return &members->added;
}

static struct jfrc_bytes *begin_named(struct jfrc_classfile *file, struct jfrc_members *members,
                                      uint16_t flags, const char *name, const char *descriptor)
{
    uint16_t name_index = jfrc_classfile_add_text(file, name);
    return jfrc_classfile_begin_member(members, flags, name_index, jfrc_classfile_add_text(file, descriptor));
}

void jfrc_classfile_add_member(struct jfrc_classfile *file, struct jfrc_members *members, uint16_t flags,
                               const char *name, const char *descriptor)
{
    jfrc_put_u2(begin_named(file, members, flags, name, descriptor), 0);
}

void jfrc_classfile_add_branching_method(struct jfrc_classfile *file, uint16_t flags, const char *name,
                                         const char *descriptor, const uint8_t *code, size_t code_bytes,
                                         uint8_t target)
{
    struct jfrc_bytes content = {0};
    jfrc_put_u2(&content, 5); /* stack */
    jfrc_put_u2(&content, 3); /* locals */
    jfrc_bytes_put_big_endian(&content, code_bytes, 4);
    jfrc_bytes_put(&content, code, code_bytes);
    jfrc_put_u2(&content, 0);           /* exception handlers */
    jfrc_put_u2(&content, target != 0); /* attributes */
    if (target) {
        uint8_t one_frame[] = {0, 1, target};
        jfrc_put_attribute(&content, jfrc_classfile_add_text(file, "StackMapTable"),
                           &(struct jfrc_bytes){.data = one_frame, .size = sizeof one_frame});
    }

    struct jfrc_bytes *out = begin_named(file, &file->methods, flags, name, descriptor);
    jfrc_put_u2(out, 1);
    jfrc_put_attribute(out, jfrc_classfile_add_text(file, "Code"), &content);
    jfrc_bytes_free(&content);
}

void jfrc_classfile_add_method(struct jfrc_classfile *file, uint16_t flags, const char *name,
                               const char *descriptor, const uint8_t *code, size_t code_bytes)
{
    jfrc_classfile_add_branching_method(file, flags, name, descriptor, code, code_bytes, 0);
}

void jfrc_classfile_copy_method(struct jfrc_classfile *file, const struct jfrc_member *method,
                                const char *new_name)
{
    uint16_t name = jfrc_classfile_add_text(file, new_name);
    jfrc_put_rest(jfrc_classfile_begin_member(&file->methods, method->flags | JFRC_ACC_SYNTHETIC, name,
                                              method->descriptor),
                  method->attributes);
}
