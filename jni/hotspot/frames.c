#include "jni/hotspot/frames.h"

#include <pthread.h>

#include "jni/hotspot/frozen.h"
#include "jni/hotspot/scopes.h"
#include "jni/hotspot/walk.h"

#define COMPILED_WORD (UINT64_C(1) << 63) /* never set in an address */

static inline enum jfrc_step start(struct jfrc_walk *walk, JNIEnv *env)
{
    if (!jfrc_hotspot_is_known())
        return JFRC_STEP_LOST;
    const char *thread = jfrc_hotspot_thread(env);
    walk->stack_end = (jfrc_stack_slot)jfrc_vm_pointer(thread, jfrc_hotspot.thread_stack_base);
    return jfrc_walk_resume(walk, thread + jfrc_hotspot.thread_anchor, NULL);
}

static inline jmethodID method_id(const char *method)
{
    const char *const_method = jfrc_vm_pointer(method, jfrc_hotspot.method_const);
    const char *class = jfrc_vm_pointer(jfrc_vm_pointer(const_method, jfrc_hotspot.const_method_pool),
                                        jfrc_hotspot.pool_holder);
    size_t index = jfrc_vm_u16(const_method, jfrc_hotspot.const_method_idnum);

    /* The array begins with its length. After a redefinition the VM may replace it, and free the old one. */
    const _Atomic uintptr_t *field = (const _Atomic uintptr_t *)(class + jfrc_hotspot.class_method_ids);
    const _Atomic uintptr_t *ids =
        (const _Atomic uintptr_t *)atomic_load_explicit(field, memory_order_acquire);
    if (!ids || index >= atomic_load_explicit(&ids[0], memory_order_acquire))
        return NULL;
    uintptr_t id = atomic_load_explicit(&ids[1 + index], memory_order_acquire);
    return atomic_load_explicit(field, memory_order_acquire) == (uintptr_t)ids ? (jmethodID)id : NULL;
}

/* A recursion returns to the same place again and again, so its code need not be looked up each time. */
static inline bool step_over_same(struct jfrc_walk *walk, const char *pc, ptrdiff_t frame_words)
{
    if (walk->pc != pc || walk->stack_end - walk->sp <= frame_words)
        return false;
    jfrc_walk_leave_code(walk, frame_words);
    return true;
}

/* Returns where the next frame's words go, or NULL if this one's method has no id. */
static inline uint64_t *put_words(uint64_t *out, const struct jfrc_physical_frame *frame)
{
    if (frame->nmethod) {
        uint64_t compile_id = (uint32_t)jfrc_vm_int(frame->nmethod, jfrc_hotspot.nmethod_compile_id);
        *out++ = COMPILED_WORD | compile_id << 32 | (uint32_t)(frame->position - frame->nmethod);
        return out;
    }
    /* Addresses are reused once a class is unloaded, but method ids are not. */
    jmethodID id = method_id(frame->method);
    *out++ = (uintptr_t)id;
    *out++ = (uintptr_t)frame->position;
    return id ? out : NULL;
}

__attribute__((noinline)) static ptrdiff_t
fingerprint_frozen(JNIEnv *env, const char *pc, const uint64_t *words, uint64_t *out, size_t max_frames)
{
    struct jfrc_frozen_walk walk;
    if (!jfrc_frozen_begin(&walk, env, pc))
        return JFRC_WALK_FAILED;
    struct jfrc_physical_frame frame;
    enum jfrc_step step = JFRC_STEP_FOUND;
    for (; max_frames > 0 && out && (step = jfrc_frozen_next(&walk, &frame)) == JFRC_STEP_FOUND; max_frames--)
        out = put_words(out, &frame);
    jfrc_frozen_end(&walk);
    return step == JFRC_STEP_LOST ? JFRC_WALK_FAILED : out ? out - words : JFRC_WALK_NEEDS_IDS;
}

ptrdiff_t jfrc_hotspot_fingerprint(JNIEnv *env, uint64_t *words, size_t max_frames)
{
    uint64_t *out = words;
    struct jfrc_walk walk;
    struct jfrc_physical_frame frame;
    enum jfrc_step step = start(&walk, env);
    for (; max_frames > 0 && step == JFRC_STEP_FOUND &&
           (step = jfrc_walk_next(&walk, &frame, false)) == JFRC_STEP_FOUND;
         max_frames--) {
        if (!(out = put_words(out, &frame)))
            return JFRC_WALK_NEEDS_IDS;
        if (frame.nmethod) {
            uint64_t word = out[-1];
            int32_t frame_words = jfrc_vm_int(frame.nmethod, jfrc_hotspot.blob_frame_words);
            for (; max_frames > 1 && step_over_same(&walk, frame.position, frame_words); max_frames--)
                *out++ = word;
        }
    }
    if (step == JFRC_STEP_NO_FRAME)
        return fingerprint_frozen(env, walk.pc, words, out, max_frames);
    return step == JFRC_STEP_LOST ? JFRC_WALK_FAILED : out - words;
}

struct decoded {
    struct jfrc_java_frame *frames;
    size_t count, max_count;
    bool lacks_ids;
};

static void add(struct decoded *out, const char *method, ptrdiff_t bytecode_index, enum jfrc_frame_type type)
{
    jmethodID id = method_id(method);
    size_t code_bytes =
        jfrc_vm_u16(jfrc_vm_pointer(method, jfrc_hotspot.method_const), jfrc_hotspot.const_method_code_bytes);
    const char *version = jfrc_vm_method_of(id);
    out->lacks_ids |= !id;
    out->frames[out->count++] =
        (struct jfrc_java_frame){id, version ? version : method,
                                 (size_t)bytecode_index < code_bytes ? (int32_t)bytecode_index : 0, type};
}

static bool add_compiled(struct decoded *out, const char *nmethod, const char *pc)
{
    struct jfrc_scopes scopes;
    if (jfrc_scopes_find(&scopes, nmethod, pc, JFRC_TRUST_FULLY) != JFRC_SCOPE_EXACT || !scopes.next) {
        add(out, jfrc_vm_pointer(nmethod, jfrc_hotspot.nmethod_method), 0, JFRC_FRAME_COMPILED);
        return true;
    }
    while (scopes.next && out->count < out->max_count) {
        ptrdiff_t bytecode_index;
        const char *method = jfrc_scopes_read(&scopes, &bytecode_index);
        if (!method)
            return false;
        add(out, method, bytecode_index, scopes.next ? JFRC_FRAME_INLINED : JFRC_FRAME_COMPILED);
    }
    return true;
}

static enum jfrc_step add_physical(struct decoded *out, const struct jfrc_physical_frame *frame)
{
    if (frame->nmethod)
        return add_compiled(out, frame->nmethod, frame->position) ? JFRC_STEP_FOUND : JFRC_STEP_LOST;
    uintptr_t code = (uintptr_t)jfrc_vm_pointer(frame->method, jfrc_hotspot.method_const) +
                     jfrc_hotspot.const_method_bytes;
    add(out, frame->method, (ptrdiff_t)jfrc_bytecode_index((uintptr_t)frame->position, code),
        JFRC_FRAME_INTERPRETED);
    return JFRC_STEP_FOUND;
}

__attribute__((noinline)) static enum jfrc_step decode_frozen(JNIEnv *env, const char *pc,
                                                              struct decoded *out)
{
    struct jfrc_frozen_walk walk;
    if (!jfrc_frozen_begin(&walk, env, pc))
        return JFRC_STEP_LOST;
    struct jfrc_physical_frame frame;
    enum jfrc_step step = JFRC_STEP_FOUND;
    while (out->count < out->max_count && step == JFRC_STEP_FOUND &&
           (step = jfrc_frozen_next(&walk, &frame)) == JFRC_STEP_FOUND)
        step = add_physical(out, &frame);
    jfrc_frozen_end(&walk);
    return step;
}

ptrdiff_t jfrc_hotspot_decode(JNIEnv *env, struct jfrc_java_frame *frames, size_t max_frames,
                              bool may_call_java)
{
    struct decoded out = {.frames = frames, .max_count = max_frames};
    struct jfrc_walk walk;
    struct jfrc_physical_frame frame;
    enum jfrc_step step = start(&walk, env);
    while (out.count < max_frames && step == JFRC_STEP_FOUND &&
           (step = jfrc_walk_next(&walk, &frame, false)) == JFRC_STEP_FOUND)
        step = add_physical(&out, &frame);
    if (step == JFRC_STEP_NO_FRAME)
        step = may_call_java ? decode_frozen(env, walk.pc, &out) : JFRC_STEP_LOST;
    return step == JFRC_STEP_LOST ? JFRC_WALK_FAILED
           : out.lacks_ids        ? JFRC_WALK_NEEDS_IDS
                                  : (ptrdiff_t)out.count;
}

static pthread_once_t hidden_once = PTHREAD_ONCE_INIT;
static ptrdiff_t method_flags, method_const, const_method_flags, method_intrinsic;
static int32_t method_hidden_flag;

static void find_hidden_flag(void)
{
    jfrc_vm_constant_find("Method::_hidden", &method_hidden_flag);
    method_flags = jfrc_vm_field_find("Method", "_flags").offset;
    method_const = jfrc_vm_field_find("Method", "_constMethod").offset;
    method_intrinsic = jfrc_vm_field_find("Method", "_intrinsic_id").offset;
    const_method_flags = jfrc_vm_field_find("ConstMethod", "_flags._flags").offset;
}

bool jfrc_hotspot_method_is_hidden(const struct jfrc_jvm *jvm, jmethodID id)
{
    pthread_once(&hidden_once, find_hidden_flag);
    const char *method = method_const < 0 ? NULL : jfrc_vm_method_of(id);
    if (method && jvm->jdk->hidden_after_intrinsic && method_intrinsic >= 0)
        return (uint8_t)method[method_intrinsic + 1] & jvm->jdk->hidden_after_intrinsic;
    if (method && method_hidden_flag && method_flags >= 0)
        return jfrc_vm_u16(method, method_flags) & method_hidden_flag;
    if (!method || const_method_flags < 0)
        return false;
    const char *const_method = jfrc_vm_pointer(method, method_const);
    return (uint32_t)jfrc_vm_int(const_method, const_method_flags) & jvm->jdk->const_method_hidden;
}

const void *jfrc_hotspot_method_version(jmethodID method)
{
    return jfrc_vm_method_bytes() ? jfrc_vm_method_of(method) : NULL;
}
