#include "jni/agent/forward.h"

#include <stdio.h>
#include <string.h>

#include "jni/helpers/helpers.h"
#include "jni/hotspot/recorder.h"
#include "jni/java/java.h"
#include "jni/natives/table.h"
#include "os/macros.h"

enum {
    MAX_NAME_BYTES = 256
};

/* The helper has a static method of each name and descriptor. */
static const struct forwarded {
    const char *name;
    const char *descriptor;
    enum jfrc_opcode load, leave;
} forwarded[] = {
    {"registerNatives", "()V", JFRC_OP_NOP, JFRC_OP_RETURN},
    {"counterTime", "()J", JFRC_OP_NOP, JFRC_OP_LRETURN},
    {"getEventWriter", "()Ljava/lang/Object;", JFRC_OP_NOP, JFRC_OP_ARETURN},
    {"getClassId", "(Ljava/lang/Class;)J", JFRC_OP_ALOAD_0, JFRC_OP_LRETURN},
    {"getClassIdNonIntrinsic", "(Ljava/lang/Class;)J", JFRC_OP_ALOAD_0, JFRC_OP_LRETURN},
    {"commit", "(J)J", JFRC_OP_LLOAD_0, JFRC_OP_LRETURN},
};

static void copy_text(const struct jfrc_classfile *file, uint16_t index, char out[MAX_NAME_BYTES])
{
    struct jfrc_text text = jfrc_classfile_text(file, index);
    snprintf(out, MAX_NAME_BYTES, "%.*s", (int)text.length, text.data ? text.data : "");
}

bool jfrc_jvm_class_is_forwarded(const struct jfrc_classfile *file)
{
    return jfrc_classfile_find(file, &file->methods, JFRC_NATIVE_PREFIX "registerNatives", NULL) != NULL;
}

char *jfrc_jvm_class_find_unknown_native(const struct jfrc_classfile *file)
{
    for (size_t i = 0; i < file->methods.count; i++) {
        const struct jfrc_member *method = &file->methods.items[i];
        char name[MAX_NAME_BYTES], descriptor[MAX_NAME_BYTES], *both;
        copy_text(file, method->name, name);
        copy_text(file, method->descriptor, descriptor);
        if ((method->flags & JFRC_ACC_NATIVE) && !jfrc_native_find(name, descriptor))
            return asprintf(&both, "%s%s", name, descriptor) < 0 ? strdup("?") : both;
    }
    return NULL;
}

static void forward(struct jfrc_classfile *file, struct jfrc_member *native, const struct forwarded *how,
                    const char *writer_class)
{
    char descriptor[MAX_NAME_BYTES], kept_name[MAX_NAME_BYTES];
    copy_text(file, native->descriptor, descriptor);
    snprintf(kept_name, sizeof kept_name, JFRC_NATIVE_PREFIX "%s", how->name);
    native->is_removed = true;
    jfrc_classfile_add_member(file, &file->methods,
                              JFRC_ACC_PRIVATE | JFRC_ACC_STATIC | JFRC_ACC_NATIVE | JFRC_ACC_SYNTHETIC,
                              kept_name, descriptor);

    uint16_t target = jfrc_classfile_add_method_ref(file, JFRC_HELPER_CLASS, how->name, how->descriptor);
    uint8_t code[8] = {(uint8_t)how->load, JFRC_OP_INVOKESTATIC, (uint8_t)(target >> 8), (uint8_t)target};
    size_t size = 4;
    if (strcmp(descriptor, how->descriptor) != 0) { /* later JDKs declare the writer's own type */
        uint16_t type = jfrc_classfile_add_class(file, writer_class);
        code[size++] = JFRC_OP_CHECKCAST;
        code[size++] = (uint8_t)(type >> 8);
        code[size++] = (uint8_t)type;
    }
    code[size++] = (uint8_t)how->leave;
    jfrc_classfile_add_method(file, native->flags & (uint16_t)~JFRC_ACC_NATIVE, how->name, descriptor, code,
                              size);
}

void jfrc_jvm_class_forward(struct jfrc_classfile *file, const char *writer_class, bool shares_clock)
{
    for (size_t i = 0; i < JFRC_COUNT(forwarded); i++) {
        struct jfrc_member *native = jfrc_classfile_find(file, &file->methods, forwarded[i].name, NULL);
        if (native && !(shares_clock && strcmp(forwarded[i].name, "counterTime") == 0))
            forward(file, native, &forwarded[i], writer_class);
    }
}
