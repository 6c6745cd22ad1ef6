#include "jni/hotspot/layout.h"

#include <pthread.h>

#include "jni/hotspot/vm_structs.h"
#include "jni/java/java.h"
#include "jni/jdk/threads.h"
#include "os/cpu.h"

#define NMETHOD "nmethod|CompiledMethod"

enum {
    ARM_WRAPPER_SLOT = -8 /* which the VM's tables give only on x86 */
};

struct jfrc_hotspot_layout jfrc_hotspot;
_Atomic bool jfrc_hotspot_was_found;

struct search {
    bool complete;
};

static ptrdiff_t offset_of(struct search *search, const char *type, const char *name)
{
    ptrdiff_t offset = jfrc_vm_field_find(type, name).offset;
    search->complete &= offset >= 0;
    return offset;
}

static size_t size_of(struct search *search, const char *type)
{
    size_t bytes = jfrc_vm_type_bytes(type);
    search->complete &= bytes > 0;
    return bytes;
}

static const char *static_pointer(struct search *search, const char *type, const char *name)
{
    const void *address = jfrc_vm_field_find(type, name).address;
    const char *value = address ? jfrc_vm_pointer(address, 0) : NULL;
    search->complete &= value != NULL;
    return value;
}

static void find_thread(struct search *search, const struct jfrc_jvm *jvm, JNIEnv *env,
                        struct jfrc_hotspot_layout *layout)
{
    layout->thread_anchor = offset_of(search, "JavaThread", "_anchor");
    layout->thread_stack_base = offset_of(search, "JavaThread|Thread", "_stack_base");
    layout->thread_stack_bytes = offset_of(search, "JavaThread|Thread", "_stack_size");
    layout->thread_state = offset_of(search, "JavaThread", "_thread_state");
    layout->thread_os_thread = offset_of(search, "JavaThread|Thread", "_osthread");
    layout->os_thread_id = offset_of(search, "OSThread", "_thread_id");
    search->complete &= jfrc_vm_constant_find("_thread_in_Java", &layout->state_in_java) &&
                        jfrc_vm_constant_find("_thread_in_native", &layout->state_in_native);
    layout->thread_entered_monitor = offset_of(search, "JavaThread|Thread", "_current_pending_monitor");
    layout->thread_awaited_monitor = offset_of(search, "JavaThread|Thread", "_current_waiting_monitor");
    layout->anchor_sp = offset_of(search, "JavaFrameAnchor", "_last_Java_sp");
    layout->anchor_fp = offset_of(search, "JavaFrameAnchor", "_last_Java_fp");
    layout->anchor_pc = offset_of(search, "JavaFrameAnchor", "_last_Java_pc");
    layout->wrapper_anchor = offset_of(search, "JavaCallWrapper", "_anchor");
    layout->wrapper_bytes = layout->wrapper_anchor + (ptrdiff_t)size_of(search, "JavaFrameAnchor");
    layout->entry_frame_wrapper_slot = ARM_WRAPPER_SLOT;
    search->complete &=
        jfrc_vm_constant_find("frame::entry_frame_call_wrapper_offset", &layout->entry_frame_wrapper_slot) ||
        JFRC_CPU_IS_ARM;
    layout->bytecode_slot = jvm->jdk->bytecode_slot ? jvm->jdk->bytecode_slot : JFRC_CPU_IS_ARM ? -9 : -8;
    layout->x87_words = JFRC_CPU_IS_ARM ? 0 : jvm->jdk->x87_words;

    /* A JNIEnv is a member of its JavaThread, whose address java.lang.Thread keeps. */
    jfieldID field = jfrc_java_field(env, jfrc_java_class(env, "java/lang/Thread"), "eetop", "J");
    layout->thread_field = field;
    jthread thread = jfrc_thread_current(jvm);
    if (jfrc_thread_is_virtual(jvm, env, thread))
        thread = jfrc_java_get(env, thread, "carrierThread", "Ljava/lang/Thread;");
    jlong address = field && thread ? (*env)->GetLongField(env, thread, field) : 0;
    layout->env_in_thread = (ptrdiff_t)((uintptr_t)env - (uintptr_t)address);
    search->complete &=
        layout->env_in_thread > 0 && (size_t)layout->env_in_thread < size_of(search, "JavaThread");
}

static void find_code(struct search *search, struct jfrc_hotspot_layout *layout)
{
    layout->call_stub_return = static_pointer(search, "StubRoutines", "_call_stub_return_address");
    layout->block_header_bytes = size_of(search, "HeapBlock");
    layout->block_is_used = offset_of(search, "HeapBlock::Header", "_used");
    const char *interpreter = static_pointer(search, "AbstractInterpreter", "_code");
    ptrdiff_t stubs = offset_of(search, "StubQueue", "_stub_buffer");
    ptrdiff_t stub_bytes = offset_of(search, "StubQueue", "_buffer_limit");
    bool has_one_heap = jfrc_vm_field_find("CodeCache", "_heap").address;
    const char *heaps = static_pointer(search, "CodeCache", has_one_heap ? "_heap" : "_heaps");
    ptrdiff_t length = offset_of(search, "GrowableArrayBase|GenericGrowableArray", "_len");
    ptrdiff_t elements = offset_of(search, "GrowableArray<int>", "_data");
    ptrdiff_t memory = offset_of(search, "CodeHeap", "_memory");
    ptrdiff_t segment_map = offset_of(search, "CodeHeap", "_segmap");
    ptrdiff_t segment_shift = offset_of(search, "CodeHeap", "_log2_segment_size");
    ptrdiff_t low = offset_of(search, "VirtualSpace", "_low_boundary");
    ptrdiff_t high = offset_of(search, "VirtualSpace", "_high_boundary");
    ptrdiff_t committed = offset_of(search, "VirtualSpace", "_high");
    if (!search->complete)
        return;

    layout->interpreter_start = jfrc_vm_pointer(interpreter, stubs);
    layout->interpreter_bytes = (size_t)jfrc_vm_int(interpreter, stub_bytes);
    for (ptrdiff_t i = 0; i < (has_one_heap ? 1 : jfrc_vm_int(heaps, length)) && i < JFRC_MAX_CODE_HEAPS;
         i++) {
        const char *heap =
            has_one_heap ? heaps
                         : jfrc_vm_pointer(jfrc_vm_pointer(heaps, elements), i * (ptrdiff_t)sizeof heap);
        const char *start = jfrc_vm_pointer(heap, memory + low);
        layout->heaps[i] =
            (struct jfrc_code_heap){start, (size_t)(jfrc_vm_pointer(heap, memory + high) - start),
                                    (const uint8_t *)jfrc_vm_pointer(heap, segment_map + low),
                                    (const char *const *)(heap + memory + committed)};
        layout->segment_shift = jfrc_vm_int(heap, segment_shift); /* one flag sets it for all heaps */
    }
}

static void find_nmethod(struct search *search, struct jfrc_hotspot_layout *layout)
{
    layout->blob_bytes = offset_of(search, "CodeBlob", "_size");
    layout->blob_frame_words = offset_of(search, "CodeBlob", "_frame_size");
    layout->blob_header_bytes = offset_of(search, "CodeBlob", "_header_size");
    layout->nmethod_bytes = size_of(search, "nmethod");
    layout->nmethod_method = offset_of(search, NMETHOD, "_method");
    layout->nmethod_compile_id = offset_of(search, NMETHOD, "_compile_id");
    layout->nmethod_stub_offset = offset_of(search, NMETHOD, "_stub_offset");
    layout->nmethod_original_pc_offset = offset_of(search, NMETHOD, "_orig_pc_offset");
    layout->nmethod_pcs_offset = offset_of(search, NMETHOD, "_scopes_pcs_offset");
    layout->pc_desc_bytes = size_of(search, "PcDesc");
    layout->pc_desc_pc = offset_of(search, "PcDesc", "_pc_offset");
    layout->pc_desc_scope = offset_of(search, "PcDesc", "_scope_decode_offset");

    layout->has_offsets = jfrc_vm_field_find(NMETHOD, "_scopes_data_offset").offset >= 0;
    if (layout->has_offsets) {
        bool is_old = jfrc_vm_field_find(NMETHOD, "_deoptimize_offset").offset >= 0;
        layout->nmethod_deopt_handler =
            offset_of(search, NMETHOD, is_old ? "_deoptimize_offset" : "_deopt_handler_offset");
        layout->nmethod_deopt_mh_handler =
            offset_of(search, NMETHOD, is_old ? "_deoptimize_mh_offset" : "_deopt_mh_handler_offset");
        layout->blob_code = offset_of(search, "CodeBlob", "_code_offset");
        layout->nmethod_scopes = offset_of(search, NMETHOD, "_scopes_data_offset");
    } else {
        layout->nmethod_deopt_handler = offset_of(search, NMETHOD, "_deopt_handler_begin");
        layout->nmethod_deopt_mh_handler = offset_of(search, NMETHOD, "_deopt_mh_handler_begin");
        layout->blob_code = offset_of(search, "CodeBlob", "_code_begin");
        layout->nmethod_scopes = offset_of(search, NMETHOD, "_scopes_data_begin");
    }

    layout->nmethod_immutable_data = jfrc_vm_field_find(NMETHOD, "_immutable_data").offset;
    layout->has_detached_data = layout->nmethod_immutable_data >= 0;
    if (layout->has_detached_data) {
        layout->nmethod_pcs_end = layout->nmethod_scopes;
        layout->blob_mutable_data = offset_of(search, "CodeBlob", "_mutable_data");
        layout->nmethod_immutable_bytes = offset_of(search, NMETHOD, "_immutable_data_size");
        layout->blob_mutable_bytes = offset_of(search, "CodeBlob", "_mutable_data_size");
        layout->blob_relocation_bytes = offset_of(search, "CodeBlob", "_relocation_size");
    } else {
        layout->nmethod_pcs_end = offset_of(search, NMETHOD, "_dependencies_offset");
        layout->nmethod_metadata_offset = offset_of(search, NMETHOD, "_metadata_offset");
    }
}

static void find_method(struct search *search, JNIEnv *env, struct jfrc_hotspot_layout *layout)
{
    layout->method_const = offset_of(search, "Method", "_constMethod");
    layout->const_method_bytes = size_of(search, "ConstMethod");
    layout->const_method_pool = offset_of(search, "ConstMethod", "_constants");
    layout->const_method_idnum = offset_of(search, "ConstMethod", "_method_idnum");
    layout->const_method_code_bytes = offset_of(search, "ConstMethod", "_code_size");
    layout->pool_holder = offset_of(search, "ConstantPool", "_pool_holder");
    layout->class_method_ids = offset_of(search, "InstanceKlass", "_methods_jmethod_ids");
    jclass class = jfrc_java_class(env, "java/lang/Object");
    jmethodID any = class ? (*env)->GetMethodID(env, class, "<init>", "()V") : NULL;
    search->complete &= !jfrc_java_failed(env) && jfrc_vm_method_of(any);
}

static const char *find_continuation_entry(JNIEnv *env)
{
    jclass class = jfrc_java_class(env, "jdk/internal/vm/Continuation");
    jmethodID method =
        class ? (*env)->GetStaticMethodID(env, class, "enterSpecial", "(Ljdk/internal/vm/Continuation;ZZ)V")
              : NULL;
    return jfrc_java_failed(env) ? NULL : jfrc_vm_method_of(method);
}

static bool find_all(const struct jfrc_jvm *jvm, JNIEnv *env, struct jfrc_hotspot_layout *layout)
{
    struct search search = {.complete = JFRC_CPU_WALKS_FRAMES};
    *layout = (struct jfrc_hotspot_layout){.debug_info_bias = jvm->jdk->debug_info_bias};
    find_thread(&search, jvm, env, layout);
    find_code(&search, layout);
    find_nmethod(&search, layout);
    find_method(&search, env, layout);
    if (search.complete && jvm->jdk->has_virtual_threads) {
        layout->continuation_entry = find_continuation_entry(env);
        search.complete = layout->continuation_entry != NULL;
    }
    return search.complete;
}

bool jfrc_hotspot_layout_find(const struct jfrc_jvm *jvm, JNIEnv *env)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    struct jfrc_hotspot_layout layout;
    if (!find_all(jvm, env, &layout))
        return false;
    pthread_mutex_lock(&lock);
    if (!jfrc_hotspot_was_found)
        jfrc_hotspot = layout;
    atomic_store_explicit(&jfrc_hotspot_was_found, true, memory_order_release);
    pthread_mutex_unlock(&lock);
    return true;
}
