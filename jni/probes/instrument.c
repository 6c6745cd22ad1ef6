#include "jni/probes/instrument.h"

#include "attach/request.h"
#include "jni/classfile/code_edit.h"
#include "jni/java/java.h"
#include "jni/probes/hooks.h"
#include "jni/probes/methods.h"
#include "os/macros.h"

enum {
    ACC_SYNCHRONIZED = 0x20,
    FIRST_VERSION_WITH_CLASS_LITERALS = 49,
    NUMBER_HALF_BITS = 15,
};

enum hook {
    NO_HOOK,
    ENTERED,
    RETURNING,
    ALLOCATED,
    ALLOCATED_NESTED,
    NOTIFIED,
    NOTIFIED_ALL,
    UNLOCKING,
    HOOK_COUNT,
};

static const struct {
    const char *name;
    unsigned group;
} hooks[] = {
    [ENTERED] = {"entered", JFRC_PROBES_METHOD},
    [RETURNING] = {"returning", JFRC_PROBES_METHOD},
    [ALLOCATED] = {"allocated", JFRC_PROBES_ALLOC},
    [ALLOCATED_NESTED] = {"allocatedNested", JFRC_PROBES_ALLOC},
    [NOTIFIED] = {"notified", JFRC_PROBES_MONITOR},
    [NOTIFIED_ALL] = {"notifiedAll", JFRC_PROBES_MONITOR},
    [UNLOCKING] = {"unlocking", JFRC_PROBES_MONITOR},
};

#define OBJECT "Ljava/lang/Object;"
#define CLASS "Ljava/lang/Class;"

/*
 * Methods whose result is new, but that are native or that the JIT replaces. They are counted where they are
 * called, and not inside. Any other object is counted in the constructor of Object.
 */
static const struct allocator {
    const char *class, *name, *descriptor;
    enum hook hook;
} allocators[] = {
    {"java/lang/Object", "clone", "()" OBJECT, ALLOCATED},
    {"java/lang/reflect/Array", "newInstance", "(" CLASS "I)" OBJECT, ALLOCATED},
    {"java/lang/reflect/Array", "newInstance", "(" CLASS "[I)" OBJECT, ALLOCATED_NESTED},
    {"java/util/Arrays", "copyOf", "([" OBJECT "I" CLASS ")[" OBJECT, ALLOCATED},
    {"java/util/Arrays", "copyOfRange", "([" OBJECT "II" CLASS ")[" OBJECT, ALLOCATED},
    {"jdk/internal/misc/Unsafe", "allocateUninitializedArray0", "(" CLASS "I)" OBJECT, ALLOCATED},
};

static bool is_named(const struct jfrc_classfile *file, struct jfrc_member_ref method, const char *name,
                     const char *descriptor)
{
    return jfrc_classfile_text_is(file, method.name, name) &&
           jfrc_classfile_text_is(file, method.descriptor, descriptor);
}

static enum hook hook_for_allocator(const struct jfrc_classfile *file, struct jfrc_member_ref method)
{
    struct jfrc_text class = jfrc_classfile_class_name(file, method.class);
    if (class.length > 0 && class.data[0] == '[' && is_named(file, method, "clone", "()" OBJECT))
        return ALLOCATED;
    for (const struct allocator *known = allocators; known < allocators + JFRC_COUNT(allocators); known++) {
        if (is_named(file, method, known->name, known->descriptor) &&
            jfrc_classfile_class_is(file, method.class, known->class))
            return known->hook;
    }
    return NO_HOOK;
}

static enum hook hook_at(const struct jfrc_classfile *file, const struct jfrc_code *code, size_t at)
{
    uint8_t opcode = code->bytes[at];
    if (opcode == JFRC_OP_NEWARRAY || opcode == JFRC_OP_ANEWARRAY)
        return ALLOCATED;
    if (opcode == JFRC_OP_MULTIANEWARRAY)
        return ALLOCATED_NESTED;
    if (opcode == JFRC_OP_MONITOREXIT)
        return UNLOCKING;
    if (opcode < JFRC_OP_INVOKEVIRTUAL || opcode > JFRC_OP_INVOKEINTERFACE)
        return NO_HOOK;
    struct jfrc_member_ref called = jfrc_classfile_member_ref(file, jfrc_code_operand(code, at));
    if (opcode != JFRC_OP_INVOKESTATIC && is_named(file, called, "notify", "()V"))
        return NOTIFIED;
    if (opcode != JFRC_OP_INVOKESTATIC && is_named(file, called, "notifyAll", "()V"))
        return NOTIFIED_ALL;
    return hook_for_allocator(file, called);
}

unsigned jfrc_instrument_find_groups(const struct jfrc_classfile *file, uint16_t method_flags,
                                     const struct jfrc_code *code)
{
    unsigned groups = method_flags & ACC_SYNCHRONIZED ? JFRC_PROBES_MONITOR : 0;
    for (size_t at = 0, next; at < code->size && (next = jfrc_code_next(code, at)) <= code->size; at = next)
        groups |= hooks[hook_at(file, code, at)].group;
    return groups;
}

struct class_editor {
    struct jfrc_classfile *file;
    uint16_t hook_refs[HOOK_COUNT]; /* 0 until used */
};

struct method_editor {
    struct class_editor *class;
    struct jfrc_code code;
    unsigned groups;
    struct jfrc_snippet on_return;
};

static void put_call(struct class_editor *editor, struct jfrc_snippet *out, enum hook hook)
{
    if (!editor->hook_refs[hook])
        editor->hook_refs[hook] = jfrc_classfile_add_method_ref(
            editor->file, JFRC_HOOKS_CLASS, hooks[hook].name,
            hooks[hook].group == JFRC_PROBES_METHOD ? "(II)V" : "(" OBJECT ")V");
    jfrc_snippet_put_u2(out, JFRC_OP_INVOKESTATIC, editor->hook_refs[hook]);
}

static void put_method_call(struct class_editor *editor, struct jfrc_snippet *out, enum hook hook,
                            uint32_t number)
{
    jfrc_snippet_put_u2(out, JFRC_OP_SIPUSH, (uint16_t)(number >> NUMBER_HALF_BITS));
    jfrc_snippet_put_u2(out, JFRC_OP_SIPUSH, number & ((1U << NUMBER_HALF_BITS) - 1));
    put_call(editor, out, hook);
}

/*
 * A call can overflow the stack, so it needs the handler that unlocks, as javac writes it: up to and with
 * this instruction. That handler also covers itself, and would catch the same error for ever.
 */
static bool can_call_before_unlock(const struct jfrc_code *code, size_t at)
{
    struct jfrc_handler handler;
    for (struct jfrc_cursor handlers = code->handlers; jfrc_read_handler(&handlers, &handler);) {
        if (handler.catch_type == 0 && handler.start <= at && at < handler.end)
            return handler.end == at + 1 && handler.target >= handler.end;
    }
    return false;
}

static void put_around(void *context, size_t at, struct jfrc_snippet *before, struct jfrc_snippet *after)
{
    struct method_editor *editor = context;
    uint8_t opcode = editor->code.bytes[at];
    if (opcode >= JFRC_OP_IRETURN && opcode <= JFRC_OP_RETURN)
        *before = editor->on_return;
    enum hook hook = hook_at(editor->class->file, &editor->code, at);
    if (!(hooks[hook].group & editor->groups) ||
        (hook == UNLOCKING && !can_call_before_unlock(&editor->code, at)))
        return;
    jfrc_snippet_put(hooks[hook].group == JFRC_PROBES_ALLOC ? after : before, JFRC_OP_DUP);
    put_call(editor->class, hook == UNLOCKING ? before : after, hook);
}

static bool add_method_probes(struct method_editor *editor, struct jfrc_member_ref self,
                              struct jfrc_code_edit *edit)
{
    const struct jfrc_classfile *file = editor->class->file;
    uint32_t number = jfrc_probed_method_number((const struct jfrc_text[]){
        jfrc_classfile_class_name(file, self.class), jfrc_classfile_text(file, self.name),
        jfrc_classfile_text(file, self.descriptor)});
    put_method_call(editor->class, &edit->start, ENTERED, number);
    put_method_call(editor->class, &editor->on_return, RETURNING, number);
    edit->on_throw = editor->on_return;
    /* The verifier lets no handler cover the call of the superclass's constructor. */
    if (jfrc_classfile_text_is(file, self.name, "<init>"))
        edit->throw_start = jfrc_code_after_super_call(file, &editor->code);
    return number != 0;
}

static void add_unlock_of_method(struct method_editor *editor, const struct jfrc_member *method)
{
    const struct jfrc_classfile *file = editor->class->file;
    bool is_static = method->flags & JFRC_ACC_STATIC;
    if (is_static && file->major_version >= FIRST_VERSION_WITH_CLASS_LITERALS)
        jfrc_snippet_put_u2(&editor->on_return, JFRC_OP_LDC_W, file->this_class);
    else if (!is_static && jfrc_code_keeps_receiver(file, method, &editor->code))
        jfrc_snippet_put(&editor->on_return, JFRC_OP_ALOAD_0);
    else
        return;
    put_call(editor->class, &editor->on_return, UNLOCKING);
}

static bool must_stay(const struct jfrc_classfile *file, const struct jfrc_member *method,
                      const struct jfrc_code *code)
{
    /* The recorder gives these to an event class. JDK 25 repeats its code for each instruction that it finds.
     */
    static const char *const of_events[] = {"begin", "end", "commit", "isEnabled", "shouldCommit"};
    for (size_t i = 0; i < JFRC_COUNT(of_events) && method->flags == (JFRC_ACC_PUBLIC | JFRC_ACC_SYNTHETIC);
         i++) {
        if (jfrc_classfile_text_is(file, method->name, of_events[i]))
            return true;
    }
    /* Were it no longer empty, the VM would finalise every instance. */
    return code->size == 1 && jfrc_classfile_text_is(file, method->name, "finalize");
}

static void instrument_method(struct class_editor *class, struct jfrc_member *method, unsigned groups,
                              struct jfrc_instrumented *result)
{
    struct jfrc_classfile *file = class->file;
    struct jfrc_member_ref self = {file->this_class, method->name, method->descriptor};
    struct method_editor editor = {.class = class, .groups = groups};
    if (!jfrc_code_find(file, method, &editor.code) || must_stay(file, method, &editor.code))
        return;
    if (hook_for_allocator(file, self))
        editor.groups &= ~(unsigned)JFRC_PROBES_ALLOC;

    struct jfrc_code_edit edit = {.stack_words = 2, .around = put_around, .context = &editor};
    bool is_named_by_number = !(groups & JFRC_PROBES_METHOD) || add_method_probes(&editor, self, &edit);
    if ((groups & JFRC_PROBES_MONITOR) && (method->flags & ACC_SYNCHRONIZED))
        add_unlock_of_method(&editor, method);
    if ((groups & JFRC_PROBES_ALLOC) && is_named(file, self, "<init>", "()V") &&
        jfrc_classfile_class_is(file, self.class, "java/lang/Object")) {
        jfrc_snippet_put(&edit.start, JFRC_OP_ALOAD_0);
        put_call(class, &edit.start, ALLOCATED);
    }
    if (edit.start.size == 0 &&
        !(editor.groups & jfrc_instrument_find_groups(file, method->flags, &editor.code)))
        return;
    if (is_named_by_number && jfrc_code_edit(file, method, &edit))
        result->edited_count++;
    else
        result->too_large_count++;
}

struct jfrc_instrumented jfrc_instrument(struct jfrc_classfile *file, unsigned groups)
{
    struct class_editor editor = {.file = file};
    struct jfrc_instrumented result = {0};
    for (size_t i = 0; i < file->methods.count; i++)
        instrument_method(&editor, &file->methods.items[i], groups, &result);
    return result;
}
