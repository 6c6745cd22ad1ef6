#include "jni/agent/writer_class.h"

#include <stdlib.h>
#include <string.h>

#include "jni/classfile/code.h"
#include "jni/helpers/helpers.h"
#include "jni/java/java.h"
#include "os/log.h"

#define WITH_OPERAND(opcode, operand) (opcode), (uint8_t)((operand) >> 8), (uint8_t)(operand)
#define STRING "Ljava/lang/String;"
#define EVENT_TYPE "Ljdk/jfr/internal/PlatformEventType;"

/*
 * Each field still checks for room. But an event and each of its strings ask for this much more, through a
 * copy of that check, so that the JIT never sees the first fail and leaves out all that would follow.
 */
enum {
    HEADROOM = 160
};

/* The class, and constants that its new code uses. */
struct writer {
    struct jfrc_classfile *file;
    const char *name;
    uint16_t position, make_room;
};

/* The first instruction of its kind in a method that names `member`. It is in the bytes that `file` borrows.
 */
static uint8_t *find_use(const struct jfrc_classfile *file, const char *method_name, enum jfrc_opcode opcode,
                         const char *member)
{
    const struct jfrc_member *method = jfrc_classfile_find(file, &file->methods, method_name, NULL);
    struct jfrc_code code;
    if (!method || !jfrc_code_find(file, method, &code))
        return NULL;
    for (size_t at = 0; at < code.size; at = jfrc_code_next(&code, at)) {
        if (code.bytes[at] == opcode &&
            jfrc_classfile_text_is(file, jfrc_classfile_member_ref(file, jfrc_code_operand(&code, at)).name,
                                   member))
            return (uint8_t *)(uintptr_t)code.bytes + at;
    }
    return NULL;
}

static void overwrite(uint8_t *instruction, enum jfrc_opcode opcode, uint16_t operand)
{
    memcpy(instruction, (const uint8_t[]){WITH_OPERAND((uint8_t)opcode, operand)}, 3);
}

/* Up to JDK 11 it publishes an event with a plain store, which AArch64 may show before the event. */
static void add_fence(struct jfrc_classfile *file)
{
    uint8_t *store = find_use(file, "endEvent", JFRC_OP_INVOKEVIRTUAL, "putAddress");
    if (store && !find_use(file, "endEvent", JFRC_OP_INVOKEVIRTUAL, "storeStoreFence"))
        overwrite(
            store, JFRC_OP_INVOKESTATIC,
            jfrc_classfile_add_method_ref(file, JFRC_HELPER_CLASS, "publish", "(Ljava/lang/Object;JJ)V"));
}

/* In place of `eventType = type`, whose barrier is dear: if (eventType != type) eventType = type;
 * makeRoom(HEADROOM) */
static void begin_with_headroom(const struct writer *writer, uint8_t *store)
{
    static const char name[] = "jfrcore$begin", descriptor[] = "(" EVENT_TYPE ")V";
    enum {
        BRANCH = 5,
        AFTER_STORE = 13
    };
    uint16_t type = jfrc_classfile_add_field_ref(writer->file, writer->name, "eventType", EVENT_TYPE);
    const uint8_t code[] = {JFRC_OP_ALOAD_0,
                            WITH_OPERAND(JFRC_OP_GETFIELD, type),
                            JFRC_OP_ALOAD_1,
                            [BRANCH] = WITH_OPERAND(JFRC_OP_IF_ACMPEQ, AFTER_STORE - BRANCH),
                            JFRC_OP_ALOAD_0,
                            JFRC_OP_ALOAD_1,
                            WITH_OPERAND(JFRC_OP_PUTFIELD, type),
                            [AFTER_STORE] = JFRC_OP_ALOAD_0,
                            WITH_OPERAND(JFRC_OP_SIPUSH, HEADROOM),
                            WITH_OPERAND(JFRC_OP_INVOKESPECIAL, writer->make_room),
                            JFRC_OP_POP,
                            JFRC_OP_RETURN};
    jfrc_classfile_add_branching_method(writer->file, JFRC_ACC_PRIVATE | JFRC_ACC_SYNTHETIC, name, descriptor,
                                        code, sizeof code, AFTER_STORE);
    overwrite(store, JFRC_OP_INVOKESPECIAL,
              jfrc_classfile_add_method_ref(writer->file, writer->name, name, descriptor));
}

/* currentPosition = putNumber(currentPosition, value) */
static void forward_numbers(const struct writer *writer)
{
    uint16_t put = jfrc_classfile_add_method_ref(writer->file, JFRC_ENCODER_CLASS, "putNumber", "(JJ)J");
    const uint8_t code[] = {JFRC_OP_ALOAD_0,
                            JFRC_OP_ALOAD_0,
                            WITH_OPERAND(JFRC_OP_GETFIELD, writer->position),
                            JFRC_OP_LLOAD_1,
                            WITH_OPERAND(JFRC_OP_INVOKESTATIC, put),
                            WITH_OPERAND(JFRC_OP_PUTFIELD, writer->position),
                            JFRC_OP_RETURN};
    jfrc_classfile_add_method(writer->file, JFRC_ACC_PRIVATE, "putUncheckedLong", "(J)V", code, sizeof code);
}

/* currentPosition = putText(makeRoom(roomFor(text, HEADROOM)), currentPosition, text) */
static void forward_strings(const struct writer *writer)
{
    uint16_t room =
        jfrc_classfile_add_method_ref(writer->file, JFRC_ENCODER_CLASS, "roomFor", "(" STRING "I)I");
    uint16_t put =
        jfrc_classfile_add_method_ref(writer->file, JFRC_ENCODER_CLASS, "putText", "(ZJ" STRING ")J");
    const uint8_t code[] = {JFRC_OP_ALOAD_0,
                            JFRC_OP_ALOAD_0,
                            JFRC_OP_ALOAD_1,
                            WITH_OPERAND(JFRC_OP_SIPUSH, HEADROOM),
                            WITH_OPERAND(JFRC_OP_INVOKESTATIC, room),
                            WITH_OPERAND(JFRC_OP_INVOKESPECIAL, writer->make_room),
                            JFRC_OP_ALOAD_0,
                            WITH_OPERAND(JFRC_OP_GETFIELD, writer->position),
                            JFRC_OP_ALOAD_1,
                            WITH_OPERAND(JFRC_OP_INVOKESTATIC, put),
                            WITH_OPERAND(JFRC_OP_PUTFIELD, writer->position),
                            JFRC_OP_RETURN};
    jfrc_classfile_add_method(writer->file, JFRC_ACC_PRIVATE, "putStringValue", "(" STRING ")V", code,
                              sizeof code);
}

static struct jfrc_member *find_private(const struct jfrc_classfile *file, const char *name,
                                        const char *descriptor)
{
    struct jfrc_member *method = jfrc_classfile_find(file, &file->methods, name, descriptor);
    return method && method->flags == JFRC_ACC_PRIVATE ? method : NULL;
}

static bool speed_up(struct jfrc_classfile *file, const char *name)
{
    static const char make_room[] = "jfrcore$makeRoom";
    struct jfrc_member *check = find_private(file, "isValidForSize", "(I)Z");
    struct jfrc_member *put_number = find_private(file, "putUncheckedLong", "(J)V");
    struct jfrc_member *put_string = find_private(file, "putStringValue", "(" STRING ")V");
    uint8_t *store = find_use(file, "beginEvent", JFRC_OP_PUTFIELD, "eventType");
    if (__BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__ || !check || !put_number || !put_string || !store ||
        !jfrc_classfile_find(file, &file->fields, "currentPosition", "J") ||
        !jfrc_classfile_find(file, &file->fields, "eventType", EVENT_TYPE))
        return false;
    put_number->is_removed = put_string->is_removed = true;
    jfrc_classfile_copy_method(file, check, make_room);
    struct writer writer = {.file = file, .name = name};
    writer.position = jfrc_classfile_add_field_ref(file, name, "currentPosition", "J");
    writer.make_room = jfrc_classfile_add_method_ref(file, name, make_room, "(I)Z");
    begin_with_headroom(&writer, store);
    forward_numbers(&writer);
    forward_strings(&writer);
    return true;
}

void jfrc_writer_class_rewrite(const struct jfrc_jdk *jdk, jvmtiEnv *jvmti, const unsigned char *data,
                               size_t size, jint *new_size, unsigned char **new_data)
{
    uint8_t *copy = malloc(size);
    if (!copy)
        return;
    struct jfrc_classfile file;
    if (jfrc_classfile_parse(&file, memcpy(copy, data, size), size)) {
        if (jdk->has_position_field)
            add_fence(&file);
        if (!speed_up(&file, jdk->writer_class))
            jfrc_log(JFRC_LOG_INFO,
                     "this JDK's event writer is not as expected, so it keeps its own, slower code");
        jfrc_classfile_hand_back(&file, jvmti, new_size, new_data);
    }
    jfrc_classfile_free(&file);
    free(copy);
}
