/* Where HotSpot keeps what a stack walk needs. Offsets are in bytes. */
#ifndef JFRC_JNI_HOTSPOT_LAYOUT_H
#define JFRC_JNI_HOTSPOT_LAYOUT_H

#include "jni/jdk/jvm.h"

enum {
    JFRC_MAX_CODE_HEAPS = 4
};

struct jfrc_hotspot_layout {
    ptrdiff_t env_in_thread;
    jfieldID thread_field;
    ptrdiff_t thread_anchor, thread_stack_base, thread_stack_bytes, thread_state;
    ptrdiff_t thread_os_thread, os_thread_id;
    ptrdiff_t thread_entered_monitor, thread_awaited_monitor;
    int32_t state_in_java, state_in_native;
    ptrdiff_t anchor_sp, anchor_fp, anchor_pc;
    ptrdiff_t wrapper_anchor, wrapper_bytes;
    int32_t entry_frame_wrapper_slot, bytecode_slot; /* words from the frame pointer */
    uint8_t x87_words;

    const char *interpreter_start;
    size_t interpreter_bytes;
    const char *call_stub_return;
    const char *continuation_entry; /* the Method that ends a virtual thread's stack, or NULL */

    struct jfrc_code_heap {
        const char *start;
        size_t bytes;
        const uint8_t *segment_map;
        const char *const volatile *committed_end; /* it only grows */
    } heaps[JFRC_MAX_CODE_HEAPS];
    int segment_shift;
    size_t block_header_bytes;
    ptrdiff_t block_is_used;

    ptrdiff_t blob_bytes, blob_frame_words, blob_header_bytes;
    size_t nmethod_bytes;
    ptrdiff_t nmethod_method, nmethod_compile_id, nmethod_stub_offset, nmethod_original_pc_offset;
    ptrdiff_t nmethod_pcs_offset, nmethod_deopt_handler, nmethod_deopt_mh_handler;

    bool has_offsets;       /* in an nmethod, where JDK 9 to 22 have addresses */
    bool has_detached_data; /* from JDK 23, its debug data lies apart */
    ptrdiff_t blob_code, nmethod_scopes, nmethod_pcs_end;
    ptrdiff_t nmethod_metadata_offset; /* before only, and the rest after only */
    ptrdiff_t nmethod_immutable_data, nmethod_immutable_bytes;
    ptrdiff_t blob_mutable_data, blob_mutable_bytes, blob_relocation_bytes;

    size_t pc_desc_bytes;
    ptrdiff_t pc_desc_pc, pc_desc_scope;
    uint8_t debug_info_bias;

    ptrdiff_t method_const;
    size_t const_method_bytes;
    ptrdiff_t const_method_pool, const_method_idnum, const_method_code_bytes;
    ptrdiff_t pool_holder, class_method_ids;
};

/* Set once. The release store of the second publishes the first. */
extern struct jfrc_hotspot_layout jfrc_hotspot __attribute__((visibility("hidden")));
extern _Atomic bool jfrc_hotspot_was_found __attribute__((visibility("hidden")));

/* Runs Java code. False if anything is missing: as it is on another VM or another processor. */
bool jfrc_hotspot_layout_find(const struct jfrc_jvm *jvm, JNIEnv *env);

static inline bool jfrc_hotspot_is_known(void)
{
    return atomic_load_explicit(&jfrc_hotspot_was_found, memory_order_acquire);
}

/* HotSpot's JavaThread. */
static inline const char *jfrc_hotspot_thread(JNIEnv *env)
{
    return (const char *)env - jfrc_hotspot.env_in_thread;
}

#endif
