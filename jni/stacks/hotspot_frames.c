#include "jni/stacks/hotspot_frames.h"

#include <pthread.h>

#include "jni/stacks/hotspot_layout.h"
#include "jni/stacks/vm_structs.h"

/* Words from an interpreted frame's frame pointer. */
enum {
    SLOT_RETURN = 1,
    SLOT_SENDER_SP = -1,
    SLOT_METHOD = -3,
    SLOT_BYTECODE = -8,
};

enum {
    FREE_SEGMENT = 0xff
};

#define COMPILED_WORD (UINT64_C(1) << 63) /* never set in an address */

static pthread_mutex_t prepare_lock = PTHREAD_MUTEX_INITIALIZER;
static struct jfrc_hotspot_layout vm;
static _Atomic bool prepared; /* its release store publishes `vm` */

bool jfrc_hotspot_frames_prepare(const struct jfrc_jvm *jvm, JNIEnv *env)
{
    struct jfrc_hotspot_layout layout;
    if (!jfrc_hotspot_layout_find(jvm, env, &layout))
        return false;
    pthread_mutex_lock(&prepare_lock);
    if (!prepared)
        vm = layout;
    atomic_store_explicit(&prepared, true, memory_order_release);
    pthread_mutex_unlock(&prepare_lock);
    return true;
}

struct walk {
    const char *const *sp; /* before any extension by a callee */
    const char *const *fp;
    const char *pc;
    const char *const *stack_end;
};

struct physical_frame {
    const char *nmethod;  /* NULL if interpreted */
    const char *method;   /* interpreted only */
    const char *position; /* in machine code or in bytecode */
};

enum step {
    FOUND,
    BOTTOM,
    LOST,
};

static inline bool resume_at_anchor(struct walk *walk, const char *anchor)
{
    walk->sp = (const char *const *)jfrc_vm_pointer(anchor, vm.anchor_sp);
    walk->fp = (const char *const *)jfrc_vm_pointer(anchor, vm.anchor_fp);
    walk->pc = jfrc_vm_pointer(anchor, vm.anchor_pc);
    if (walk->sp && !walk->pc)
        walk->pc = walk->sp[-1];
    return walk->sp != NULL;
}

static inline enum step start(struct walk *walk, JNIEnv *env)
{
    if (!atomic_load_explicit(&prepared, memory_order_acquire))
        return LOST;
    const char *thread = (const char *)env - vm.env_in_thread;
    walk->stack_end = (const char *const *)jfrc_vm_pointer(thread, vm.thread_stack_base);
    return resume_at_anchor(walk, thread + vm.thread_anchor) ? FOUND : BOTTOM;
}

/* Each byte of a segment map says how far to step back towards the start of its block. */
static inline const char *find_blob(const char *pc)
{
    for (const struct jfrc_code_heap *heap = vm.heaps; heap < vm.heaps + JFRC_MAX_CODE_HEAPS; heap++) {
        size_t offset = (uintptr_t)pc - (uintptr_t)heap->start;
        if (offset >= heap->bytes)
            continue;
        size_t segment = offset >> vm.segment_shift;
        uint8_t back = heap->segment_map[segment];
        if (back == FREE_SEGMENT)
            return NULL;
        do
            segment -= back;
        while ((back = heap->segment_map[segment]) != 0);
        return heap->start + (segment << vm.segment_shift) + vm.block_header_bytes;
    }
    return NULL;
}

static const char *address_in(const char *nmethod, ptrdiff_t field)
{
    return vm.has_detached_data ? nmethod + jfrc_vm_int(nmethod, field) : jfrc_vm_pointer(nmethod, field);
}

/* A frame that awaits deoptimisation returns to a handler among the stubs. NULL for any other stub. */
__attribute__((cold)) static const char *original_pc(const char *nmethod, const char *pc, const void *sp)
{
    if (pc == address_in(nmethod, vm.nmethod_deopt_handler) ||
        pc == address_in(nmethod, vm.nmethod_deopt_mh_handler))
        return jfrc_vm_pointer(sp, jfrc_vm_int(nmethod, vm.nmethod_original_pc_offset));
    return NULL;
}

static inline bool has_frame_pointer(const struct walk *walk)
{
    return walk->fp > walk->sp && walk->fp + SLOT_RETURN < walk->stack_end;
}

/* Moves past the next Java frame, and past any stubs and native code before it. */
__attribute__((always_inline)) static inline enum step next(struct walk *walk, struct physical_frame *frame)
{
    for (;;) {
        const char *const *sp = walk->sp, *const *fp = walk->fp;
        const char *pc = walk->pc;
        if ((uintptr_t)pc - (uintptr_t)vm.interpreter_start < vm.interpreter_bytes) {
            if (!has_frame_pointer(walk))
                return LOST;
            *frame = (struct physical_frame){NULL, fp[SLOT_METHOD], fp[SLOT_BYTECODE]};
            *walk = (struct walk){(const char *const *)fp[SLOT_SENDER_SP], (const char *const *)fp[0],
                                  fp[SLOT_RETURN], walk->stack_end};
            return FOUND;
        }
        if (__builtin_expect(pc == vm.call_stub_return, 0)) {
            if (!has_frame_pointer(walk))
                return LOST;
            if (!resume_at_anchor(walk, fp[vm.entry_frame_wrapper_slot] + vm.wrapper_anchor))
                return BOTTOM;
            if (walk->sp <= sp)
                return LOST;
            continue;
        }

        const char *blob = find_blob(pc);
        int32_t frame_words = blob ? jfrc_vm_int(blob, vm.blob_frame_words) : 0;
        if (frame_words <= 0)
            return LOST;
        bool is_nmethod = jfrc_vm_u16(blob, vm.blob_header_bytes) == vm.nmethod_bytes;
        if (is_nmethod && jfrc_vm_pointer(blob, vm.nmethod_method) == vm.continuation_entry)
            return BOTTOM;
        walk->sp += frame_words;
        if (walk->sp >= walk->stack_end)
            return LOST;
        walk->pc = walk->sp[-1];
        walk->fp = (const char *const *)walk->sp[-2];
        if (is_nmethod) {
            if (pc >= blob + jfrc_vm_int(blob, vm.nmethod_stub_offset) && !(pc = original_pc(blob, pc, sp)))
                return LOST;
            *frame = (struct physical_frame){blob, NULL, pc};
            return FOUND;
        }
    }
}

static inline jmethodID method_id(const char *method)
{
    const char *const_method = jfrc_vm_pointer(method, vm.method_const);
    const char *class = jfrc_vm_pointer(jfrc_vm_pointer(const_method, vm.const_method_pool), vm.pool_holder);
    size_t index = jfrc_vm_u16(const_method, vm.const_method_idnum);

    /* The array begins with its length. After a redefinition the VM may replace it, and free the old one. */
    const _Atomic uintptr_t *field = (const _Atomic uintptr_t *)(class + vm.class_method_ids);
    const _Atomic uintptr_t *ids =
        (const _Atomic uintptr_t *)atomic_load_explicit(field, memory_order_acquire);
    if (!ids || index >= atomic_load_explicit(&ids[0], memory_order_acquire))
        return NULL;
    uintptr_t id = atomic_load_explicit(&ids[1 + index], memory_order_acquire);
    return atomic_load_explicit(field, memory_order_acquire) == (uintptr_t)ids ? (jmethodID)id : NULL;
}

ptrdiff_t jfrc_hotspot_fingerprint(JNIEnv *env, uint64_t *words, size_t max_frames)
{
    uint64_t *out = words;
    struct walk walk;
    struct physical_frame frame;
    enum step step = start(&walk, env);
    for (; max_frames > 0 && step == FOUND && (step = next(&walk, &frame)) == FOUND; max_frames--) {
        if (frame.nmethod) {
            uint64_t compile_id = (uint32_t)jfrc_vm_int(frame.nmethod, vm.nmethod_compile_id);
            *out++ = COMPILED_WORD | compile_id << 32 | (uint32_t)(frame.position - frame.nmethod);
        } else {
            /* Addresses are reused once a class is unloaded, but method ids are not. */
            jmethodID id = method_id(frame.method);
            if (!id)
                return JFRC_WALK_NEEDS_IDS;
            *out++ = (uintptr_t)id;
            *out++ = (uintptr_t)frame.position;
        }
    }
    return step == LOST ? JFRC_WALK_FAILED : out - words;
}

/* The debug information's integers: bytes of 192 and up carry six bits each and say that more follow. */
static uint32_t read_compressed(const uint8_t **at)
{
    uint32_t value = 0;
    for (int i = 0; i < 5; i++) {
        uint8_t byte = *(*at)++;
        value += (uint32_t)(byte - vm.debug_info_bias) << 6 * i;
        if (byte < 192)
            break;
    }
    return value;
}

/* Where the description of the innermost frame at `pc` starts, or 0. */
static uint32_t find_scope(const char *nmethod, const char *pc)
{
    const char *base = vm.has_detached_data ? jfrc_vm_pointer(nmethod, vm.nmethod_immutable_data) : nmethod;
    int32_t first = jfrc_vm_int(nmethod, vm.nmethod_pcs_offset);
    ptrdiff_t wanted = pc - address_in(nmethod, vm.blob_code);
    size_t low = 0, high = (size_t)(jfrc_vm_int(nmethod, vm.nmethod_pcs_end) - first) / vm.pc_desc_bytes;
    while (low < high) {
        size_t middle = (low + high) / 2;
        const char *entry = base + first + middle * vm.pc_desc_bytes;
        int32_t offset = jfrc_vm_int(entry, vm.pc_desc_pc);
        if (offset == wanted)
            return (uint32_t)jfrc_vm_int(entry, vm.pc_desc_scope);
        if (offset < wanted)
            low = middle + 1;
        else
            high = middle;
    }
    return 0;
}

struct decoded {
    struct jfrc_java_frame *frames;
    size_t count, max_count;
    bool lacks_ids;
};

static void add(struct decoded *out, const char *method, ptrdiff_t bytecode_index, enum jfrc_frame_type type)
{
    jmethodID id = method_id(method);
    size_t code_bytes = jfrc_vm_u16(jfrc_vm_pointer(method, vm.method_const), vm.const_method_code_bytes);
    out->lacks_ids |= !id;
    out->frames[out->count++] = (struct jfrc_java_frame){
        id, method, (size_t)bytecode_index < code_bytes ? (int32_t)bytecode_index : 0, type};
}

static void add_compiled(struct decoded *out, const char *nmethod, const char *pc)
{
    uint32_t scope = find_scope(nmethod, pc);
    if (scope == 0) { /* the wrapper of a native method */
        add(out, jfrc_vm_pointer(nmethod, vm.nmethod_method), 0, JFRC_FRAME_COMPILED);
        return;
    }
    const char *scopes, *metadata;
    if (vm.has_detached_data) {
        scopes =
            jfrc_vm_pointer(nmethod, vm.nmethod_immutable_data) + jfrc_vm_int(nmethod, vm.nmethod_scopes);
        metadata =
            jfrc_vm_pointer(nmethod, vm.blob_mutable_data) + jfrc_vm_int(nmethod, vm.blob_relocation_bytes);
    } else {
        scopes = jfrc_vm_pointer(nmethod, vm.nmethod_scopes);
        metadata = nmethod + jfrc_vm_int(nmethod, vm.nmethod_metadata_offset);
    }
    /* A scope is its caller's scope, a method and a bytecode index; the last two count from one. */
    while (scope != 0 && out->count < out->max_count) {
        const uint8_t *at = (const uint8_t *)scopes + scope;
        scope = read_compressed(&at);
        const char *method =
            jfrc_vm_pointer(metadata, (ptrdiff_t)((read_compressed(&at) - 1) * sizeof method));
        add(out, method, (ptrdiff_t)read_compressed(&at) - 1,
            scope ? JFRC_FRAME_INLINED : JFRC_FRAME_COMPILED);
    }
}

ptrdiff_t jfrc_hotspot_decode(JNIEnv *env, struct jfrc_java_frame *frames, size_t max_frames)
{
    struct decoded out = {.frames = frames, .max_count = max_frames};
    struct walk walk;
    struct physical_frame frame;
    enum step step = start(&walk, env);
    while (out.count < max_frames && step == FOUND && (step = next(&walk, &frame)) == FOUND) {
        if (frame.nmethod) {
            add_compiled(&out, frame.nmethod, frame.position);
        } else {
            uintptr_t code =
                (uintptr_t)jfrc_vm_pointer(frame.method, vm.method_const) + vm.const_method_bytes;
            add(&out, frame.method, (ptrdiff_t)((uintptr_t)frame.position - code), JFRC_FRAME_INTERPRETED);
        }
    }
    return step == LOST ? JFRC_WALK_FAILED : out.lacks_ids ? JFRC_WALK_NEEDS_IDS : (ptrdiff_t)out.count;
}

static pthread_once_t hidden_once = PTHREAD_ONCE_INIT;
static ptrdiff_t method_flags, method_const, const_method_flags;
static int32_t method_hidden_flag;

static void find_hidden_flag(void)
{
    jfrc_vm_constant_find("Method::_hidden", &method_hidden_flag);
    method_flags = jfrc_vm_field_find("Method", "_flags").offset;
    method_const = jfrc_vm_field_find("Method", "_constMethod").offset;
    const_method_flags = jfrc_vm_field_find("ConstMethod", "_flags._flags").offset;
}

bool jfrc_hotspot_method_is_hidden(const struct jfrc_jvm *jvm, jmethodID id)
{
    pthread_once(&hidden_once, find_hidden_flag);
    if (method_hidden_flag && method_flags >= 0)
        return jfrc_vm_u16(jfrc_vm_pointer(id, 0), method_flags) & method_hidden_flag;
    if (method_const < 0 || const_method_flags < 0)
        return false;
    const char *const_method = jfrc_vm_pointer(jfrc_vm_pointer(id, 0), method_const);
    return (uint32_t)jfrc_vm_int(const_method, const_method_flags) & jvm->front_end->const_method_hidden;
}
