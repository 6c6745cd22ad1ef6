#include "jni/classfile/event_class.h"

#include "jni/classfile/code_edit.h"
#include "jni/java/java.h"
#include "os/macros.h"

enum {
    MAX_ANNOTATION_DEPTH = 64
};

static const char *const time_fields[] = {"startTime", "duration"};

static const struct event_method {
    const char *name;
    const char *descriptor;
    uint8_t code[2];
    size_t code_bytes;
} event_methods[] = {
    {"begin", "()V", {JFRC_OP_RETURN}, 1},
    {"end", "()V", {JFRC_OP_RETURN}, 1},
    {"commit", "()V", {JFRC_OP_RETURN}, 1},
    {"isEnabled", "()Z", {JFRC_OP_ICONST_0, JFRC_OP_IRETURN}, 2},
    {"shouldCommit", "()Z", {JFRC_OP_ICONST_0, JFRC_OP_IRETURN}, 2},
};

void jfrc_event_class_open_root(struct jfrc_classfile *file)
{
    for (size_t i = 0; i < file->methods.count; i++)
        file->methods.items[i].flags &= (uint16_t)~JFRC_ACC_FINAL;
}

static void skip_element_value(struct jfrc_cursor *in, int depth);

/* From just after an annotation's type. */
static void skip_elements(struct jfrc_cursor *in, int depth)
{
    for (size_t count = jfrc_read_u2(in); count > 0 && !in->failed; count--) {
        jfrc_read_u2(in);
        skip_element_value(in, depth + 1);
    }
}

static void skip_element_value(struct jfrc_cursor *in, int depth)
{
    if (depth > MAX_ANNOTATION_DEPTH)
        jfrc_cursor_fail(in);
    uint8_t tag = jfrc_cursor_byte(in);
    size_t number = jfrc_read_u2(in);
    if (tag == 'e')
        jfrc_read_u2(in);
    else if (tag == '@')
        skip_elements(in, depth);
    for (; tag == '[' && number > 0 && !in->failed; number--)
        skip_element_value(in, depth + 1);
}

bool jfrc_event_class_is_registered(const struct jfrc_classfile *file, bool inherited)
{
    struct jfrc_cursor attributes = file->attributes;
    for (size_t count = jfrc_read_u2(&attributes); count > 0; count--) {
        uint16_t name;
        struct jfrc_cursor in = jfrc_read_attribute(&attributes, &name);
        if (!jfrc_classfile_text_is(file, name, "RuntimeVisibleAnnotations"))
            continue;
        for (size_t left = jfrc_read_u2(&in); left > 0 && !in.failed; left--) {
            if (!jfrc_classfile_text_is(file, jfrc_read_u2(&in), "Ljdk/jfr/Registered;")) {
                skip_elements(&in, 0);
                continue;
            }
            if (jfrc_read_u2(&in) == 0)
                return true;          /* the default value */
            jfrc_cursor_take(&in, 3); /* its only element's name, and the tag of a boolean */
            return jfrc_classfile_integer(file, jfrc_read_u2(&in)) != 0;
        }
    }
    return inherited;
}

static const char *find_clash(const struct jfrc_classfile *file, const struct jfrc_jdk *jdk)
{
    if (jfrc_classfile_find(file, &file->fields, jdk->handler_field, jdk->handler_descriptor) ||
        jfrc_classfile_find(file, &file->fields, jdk->handler_field, "Ljava/lang/Object;"))
        return jdk->handler_field;
    for (size_t i = 0; i < JFRC_COUNT(time_fields); i++) {
        if (jfrc_classfile_find(file, &file->fields, time_fields[i], "J"))
            return time_fields[i];
    }
    for (size_t i = 0; i < JFRC_COUNT(event_methods); i++) {
        if (jfrc_classfile_find(file, &file->methods, event_methods[i].name, event_methods[i].descriptor))
            return event_methods[i].name;
    }
    return NULL;
}

static void register_when_initialised(struct jfrc_classfile *file)
{
    uint16_t method =
        jfrc_classfile_add_method_ref(file, "jdk/jfr/FlightRecorder", "register", "(Ljava/lang/Class;)V");
    struct jfrc_code_edit edit = {.stack_words = 1};
    jfrc_snippet_put_u2(&edit.start, JFRC_OP_LDC_W, file->this_class);
    jfrc_snippet_put_u2(&edit.start, JFRC_OP_INVOKESTATIC, method);
    struct jfrc_member *initialiser = jfrc_classfile_find(file, &file->methods, "<clinit>", "()V");
    if (initialiser) {
        file->methods.added.failed |= !jfrc_code_edit(file, initialiser, &edit);
        return;
    }
    jfrc_snippet_put(&edit.start, JFRC_OP_RETURN);
    jfrc_classfile_add_method(file, JFRC_ACC_STATIC, "<clinit>", "()V", edit.start.bytes, edit.start.size);
}

const char *jfrc_event_class_extend(struct jfrc_classfile *file, const struct jfrc_jdk *jdk,
                                    enum jfrc_event_origin origin)
{
    const char *clash = find_clash(file, jdk);
    if (clash)
        return clash;
    jfrc_classfile_add_member(
        file, &file->fields, JFRC_ACC_PRIVATE | JFRC_ACC_STATIC | JFRC_ACC_SYNTHETIC, jdk->handler_field,
        origin == JFRC_EVENT_IN_JAVA_BASE ? "Ljava/lang/Object;" : jdk->handler_descriptor);
    for (size_t i = 0; i < JFRC_COUNT(time_fields); i++)
        jfrc_classfile_add_member(file, &file->fields,
                                  JFRC_ACC_PRIVATE | JFRC_ACC_TRANSIENT | JFRC_ACC_SYNTHETIC, time_fields[i],
                                  "J");
    for (const struct event_method *method = event_methods;
         method < event_methods + JFRC_COUNT(event_methods); method++)
        jfrc_classfile_add_method(file, JFRC_ACC_PUBLIC | JFRC_ACC_SYNTHETIC, method->name,
                                  method->descriptor, method->code, method->code_bytes);
    if (origin == JFRC_EVENT_REGISTERED)
        register_when_initialised(file);
    return NULL;
}
