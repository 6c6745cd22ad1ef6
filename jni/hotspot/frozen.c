#include "jni/hotspot/frozen.h"

#include <stdlib.h>

#include "jni/java/java.h"
#include "jni/jdk/threads.h"

#define CONTINUATION "jdk/internal/vm/Continuation"
#define CHUNK "jdk/internal/vm/StackChunk"
#define UNSAFE "jdk/internal/misc/Unsafe"

enum {
    LINK_WORDS = 2, /* below a frame: its frame pointer, and where it goes on */
    WORD = sizeof(void *),
};

struct access {
    bool is_complete;
    jfieldID carrier, continuation, outer_continuation, first_chunk, next_chunk, size, sp, bottom;
    jobject unsafe;
    jmethodID copy;
    jlong stack_offset; /* in a chunk, where its fields end */
    ptrdiff_t blob_name;
};

/* HotSpot adds fields of its own to the class, so only its tables know the size. */
static jlong instance_bytes(JNIEnv *env, jclass chunk)
{
    const struct jfrc_hotspot_layout *vm = &jfrc_hotspot;
    ptrdiff_t layout = jfrc_vm_field_find("Klass", "_layout_helper").offset;
    jmethodID any = chunk ? (*env)->GetMethodID(env, chunk, "<init>", "()V") : NULL;
    const char *method = jfrc_java_failed(env) ? NULL : jfrc_vm_method_of(any);
    if (!method || layout < 0)
        return 0;
    const char *pool = jfrc_vm_pointer(jfrc_vm_pointer(method, vm->method_const), vm->const_method_pool);
    return jfrc_vm_int(jfrc_vm_pointer(pool, vm->pool_holder), layout) & -WORD;
}

static void find_access(JNIEnv *env, struct access *found)
{
    jclass continuation = jfrc_java_class(env, CONTINUATION), chunk = jfrc_java_class(env, CHUNK),
           unsafe = jfrc_java_class(env, UNSAFE);
    *found = (struct access){
        .carrier = jfrc_java_field(env, jfrc_java_class(env, "java/lang/VirtualThread"), "carrierThread",
                                   "Ljava/lang/Thread;"),
        .continuation =
            jfrc_java_field(env, jfrc_java_class(env, "java/lang/Thread"), "cont", "L" CONTINUATION ";"),
        .outer_continuation = jfrc_java_field(env, continuation, "parent", "L" CONTINUATION ";"),
        .first_chunk = jfrc_java_field(env, continuation, "tail", "L" CHUNK ";"),
        .next_chunk = jfrc_java_field(env, chunk, "parent", "L" CHUNK ";"),
        .size = jfrc_java_field(env, chunk, "size", "I"),
        .sp = jfrc_java_field(env, chunk, "sp", "I"),
        .bottom = jfrc_java_field(env, chunk, "bottom", "I"), /* which the first updates of 21 lack */
        .unsafe = (*env)->NewGlobalRef(env, jfrc_java_get_static(env, unsafe, "theUnsafe", "L" UNSAFE ";")),
        .stack_offset = instance_bytes(env, chunk),
        .blob_name = jfrc_vm_field_find("CodeBlob", "_name").offset,
    };
    /* The public one takes only arrays. */
    found->copy =
        unsafe ? (*env)->GetMethodID(env, unsafe, "copyMemory0", "(Ljava/lang/Object;JLjava/lang/Object;JJ)V")
               : NULL;
    found->is_complete = !jfrc_java_failed(env) && found->carrier && found->continuation &&
                         found->outer_continuation && found->first_chunk && found->next_chunk &&
                         found->size && found->sp && found->bottom && found->unsafe && found->copy &&
                         found->stack_offset > 0 && found->blob_name >= 0;
}

static const struct access *_Atomic the_access; /* a race leaks one */

void jfrc_frozen_prepare(JNIEnv *env)
{
    struct access *found = malloc(sizeof *found);
    if (!found || !jfrc_java_push_frame(env, 16)) {
        free(found);
        return;
    }
    find_access(env, found);
    the_access = found;
    (*env)->PopLocalFrame(env, NULL);
}

bool jfrc_frozen_is_prepared(void)
{
    return the_access != NULL;
}

/* No other stub of its blob is ever returned to. */
static bool is_return_barrier(const char *pc)
{
    static const char *_Atomic known;
    if (pc && pc == known)
        return true;
    const char *blob = jfrc_find_blob(pc, false);
    if (!blob || !strstr(jfrc_vm_pointer(blob, the_access->blob_name), "StubRoutines (continuation"))
        return false;
    known = pc;
    return true;
}

/* NULL if those words are not all in the chunk, or are too many. Good until the next call. */
static jfrc_stack_slot view(struct jfrc_frozen_walk *walk, ptrdiff_t start, ptrdiff_t end)
{
    if (start < 0 || end > walk->size || end - start > JFRC_FROZEN_WINDOW_WORDS)
        return NULL;
    if (start < walk->window_start || end > walk->window_end) {
        const struct access *access = the_access;
        ptrdiff_t count =
            walk->size - start < JFRC_FROZEN_WINDOW_WORDS ? walk->size - start : JFRC_FROZEN_WINDOW_WORDS;
        (*walk->env)
            ->CallVoidMethod(walk->env, access->unsafe, access->copy, walk->chunk,
                             access->stack_offset + start * WORD, NULL, (jlong)(uintptr_t)walk->window,
                             (jlong)(count * WORD));
        if (jfrc_java_failed(walk->env))
            return NULL;
        walk->window_start = start;
        walk->window_end = start + count;
    }
    return walk->window + (start - walk->window_start);
}

static void enter(struct jfrc_frozen_walk *walk, jobject owner, jfieldID link)
{
    JNIEnv *env = walk->env;
    const struct access *access = the_access;
    walk->chunk = (*env)->GetObjectField(env, owner, link);
    (*env)->DeleteLocalRef(env, owner);
    if (!walk->chunk)
        return;
    walk->sp = walk->unextended_sp = (*env)->GetIntField(env, walk->chunk, access->sp);
    walk->bottom = (*env)->GetIntField(env, walk->chunk, access->bottom);
    walk->size = (*env)->GetIntField(env, walk->chunk, access->size);
    walk->window_start = walk->window_end = 0;
}

/* NULL unless the thread is virtual, and runs no continuation inside its own. */
static jobject current_continuation(JNIEnv *env)
{
    const struct jfrc_jvm *jvm = jfrc_jvm_if_ready();
    const struct access *access = the_access;
    jthread thread = jfrc_thread_current(jvm);
    jobject carrier = jfrc_thread_is_virtual(jvm, env, thread)
                          ? (*env)->GetObjectField(env, thread, access->carrier)
                          : NULL;
    jobject continuation = carrier ? (*env)->GetObjectField(env, carrier, access->continuation) : NULL;
    return continuation && !(*env)->GetObjectField(env, continuation, access->outer_continuation)
               ? continuation
               : NULL;
}

bool jfrc_frozen_begin(struct jfrc_frozen_walk *walk, JNIEnv *env, const char *pc)
{
    /* The layout has been tried on x86-64 alone. */
    if (JFRC_CPU_IS_ARM || !the_access || !the_access->is_complete || !is_return_barrier(pc) ||
        !jfrc_java_push_frame(env, 16))
        return false;
    walk->env = env;
    jobject continuation = current_continuation(env);
    if (continuation)
        enter(walk, continuation, the_access->first_chunk);
    else
        jfrc_frozen_end(walk);
    return continuation != NULL;
}

void jfrc_frozen_end(struct jfrc_frozen_walk *walk)
{
    (*walk->env)->PopLocalFrame(walk->env, NULL);
}

/* In a chunk, an interpreted frame's pointers into the stack are distances in words. */
static enum jfrc_step leave_interpreted(struct jfrc_frozen_walk *walk, ptrdiff_t fp,
                                        struct jfrc_physical_frame *frame)
{
    const ptrdiff_t bytecode_slot = jfrc_hotspot.bytecode_slot, locals_slot = bytecode_slot + 1;
    jfrc_stack_slot slots = fp > walk->sp ? view(walk, fp + bytecode_slot, fp) : NULL;
    if (!slots)
        return JFRC_STEP_LOST;
    slots -= bytecode_slot;
    *frame = (struct jfrc_physical_frame){NULL, slots[JFRC_SLOT_METHOD], slots[bytecode_slot]};
    bool is_last = fp + (intptr_t)slots[locals_slot] + 1 >= walk->bottom;
    walk->unextended_sp = fp + (intptr_t)slots[JFRC_SLOT_SENDER_SP];
    walk->sp = is_last ? walk->bottom : fp + LINK_WORDS;
    return JFRC_STEP_FOUND;
}

static enum jfrc_step leave_compiled(struct jfrc_frozen_walk *walk, const char *pc,
                                     struct jfrc_physical_frame *frame)
{
    const char *blob = jfrc_find_blob(pc, true);
    int32_t words = blob && jfrc_blob_is_nmethod(blob) ? jfrc_vm_int(blob, jfrc_hotspot.blob_frame_words) : 0;
    ptrdiff_t start = walk->unextended_sp, end = start + words;
    if (words <= 0 || end <= walk->sp)
        return JFRC_STEP_LOST;
    if (jfrc_nmethod_is_stub(blob, pc)) {
        jfrc_stack_slot sp = view(walk, start, end);
        if (!sp || !(pc = jfrc_original_pc(blob, pc, sp, words)))
            return JFRC_STEP_LOST;
    }
    *frame = (struct jfrc_physical_frame){blob, NULL, pc};
    walk->sp = walk->unextended_sp = end >= walk->bottom - LINK_WORDS ? walk->bottom : end;
    return JFRC_STEP_FOUND;
}

enum jfrc_step jfrc_frozen_next(struct jfrc_frozen_walk *walk, struct jfrc_physical_frame *frame)
{
    while (walk->chunk && walk->sp >= walk->bottom)
        enter(walk, walk->chunk, the_access->next_chunk);
    if (!walk->chunk)
        return JFRC_STEP_BOTTOM;
    jfrc_stack_slot link = view(walk, walk->sp - LINK_WORDS, walk->sp);
    if (!link)
        return JFRC_STEP_LOST;
    return jfrc_is_in_interpreter(link[1])
               ? leave_interpreted(walk, walk->sp - LINK_WORDS + (intptr_t)link[0], frame)
               : leave_compiled(walk, link[1], frame);
}
