/*
 * Steps from one of HotSpot's physical frames to the next, on x86-64 or AArch64. Both end a frame with the
 * caller's frame pointer and the return address.
 *
 * A wary walk may start from a guess, or on a stack that is changing. It reads only that stack and the
 * committed part of the code cache, neither of which can go away, and gives up where they make no sense.
 */
#ifndef JFRC_JNI_HOTSPOT_WALK_H
#define JFRC_JNI_HOTSPOT_WALK_H

#include "jni/hotspot/layout.h"
#include "jni/hotspot/vm_structs.h"
#include "os/cpu.h"

/* Words from an interpreted frame's frame pointer. */
enum {
    JFRC_SLOT_RETURN = 1,
    JFRC_SLOT_SENDER_SP = -1,
    JFRC_SLOT_METHOD = -3,
};

typedef const char *const *jfrc_stack_slot;

struct jfrc_walk {
    jfrc_stack_slot sp; /* before any extension by a callee */
    jfrc_stack_slot fp;
    const char *pc;
    jfrc_stack_slot stack_end;
};

struct jfrc_physical_frame {
    const char *nmethod;  /* NULL if interpreted */
    const char *method;   /* interpreted only */
    const char *position; /* in machine code or in bytecode */
};

enum jfrc_step {
    JFRC_STEP_FOUND,
    JFRC_STEP_BOTTOM,
    JFRC_STEP_LOST,
    JFRC_STEP_NO_FRAME, /* lost, with every frame so far told: `pc` is in code whose frame has no known size
                         */
};

#define JFRC_WALK_INLINE __attribute__((always_inline)) static inline

/* Goes to the frame that last left Java. `lowest` is where the stack is known to begin. */
JFRC_WALK_INLINE enum jfrc_step jfrc_walk_resume(struct jfrc_walk *walk, const char *anchor,
                                                 jfrc_stack_slot lowest)
{
    walk->sp = (jfrc_stack_slot)jfrc_vm_pointer(anchor, jfrc_hotspot.anchor_sp);
    walk->fp = (jfrc_stack_slot)jfrc_vm_pointer(anchor, jfrc_hotspot.anchor_fp);
    walk->pc = jfrc_vm_pointer(anchor, jfrc_hotspot.anchor_pc);
    if (!walk->sp)
        return JFRC_STEP_BOTTOM;
    if (walk->sp <= lowest || walk->sp >= walk->stack_end)
        return JFRC_STEP_LOST;
    if (!walk->pc)
        walk->pc = walk->sp[-1];
    walk->pc = jfrc_cpu_code_address(walk->pc);
    return JFRC_STEP_FOUND;
}

JFRC_WALK_INLINE bool jfrc_is_in_interpreter(const char *pc)
{
    return (uintptr_t)pc - (uintptr_t)jfrc_hotspot.interpreter_start < jfrc_hotspot.interpreter_bytes;
}

/* Each byte of a segment map says how far to step back towards the start of its block. */
JFRC_WALK_INLINE const char *jfrc_find_blob(const char *pc, bool wary)
{
    const struct jfrc_hotspot_layout *vm = &jfrc_hotspot;
    const uint8_t free_segment = 0xff;
    for (const struct jfrc_code_heap *heap = vm->heaps; heap < vm->heaps + JFRC_MAX_CODE_HEAPS; heap++) {
        size_t offset = (uintptr_t)pc - (uintptr_t)heap->start;
        if (offset >= heap->bytes)
            continue;
        if (wary && pc >= *heap->committed_end)
            return NULL;
        size_t segment = offset >> vm->segment_shift;
        for (uint8_t back; (back = heap->segment_map[segment]) != 0; segment -= back) {
            if (back == free_segment || (wary && back > segment))
                return NULL;
        }
        const char *block = heap->start + (segment << vm->segment_shift);
        const char *blob = block + vm->block_header_bytes;
        if (!wary)
            return blob;
        size_t room = (size_t)(*heap->committed_end - blob);
        if (!block[vm->block_is_used] || room < vm->nmethod_bytes)
            return NULL;
        size_t bytes = (uint32_t)jfrc_vm_int(blob, vm->blob_bytes);
        return bytes <= room && (size_t)(pc - blob) < bytes ? blob : NULL;
    }
    return NULL;
}

JFRC_WALK_INLINE bool jfrc_blob_is_nmethod(const char *blob)
{
    return jfrc_vm_u16(blob, jfrc_hotspot.blob_header_bytes) == jfrc_hotspot.nmethod_bytes;
}

/* For the fields that some releases keep as an offset. */
JFRC_WALK_INLINE const char *jfrc_blob_address(const char *blob, ptrdiff_t field)
{
    return jfrc_hotspot.has_offsets ? blob + jfrc_vm_int(blob, field) : jfrc_vm_pointer(blob, field);
}

/* While JDK 8 compacts its heap, a frame has the index where it had the address. */
JFRC_WALK_INLINE uintptr_t jfrc_bytecode_index(uintptr_t position, uintptr_t code)
{
    return position <= UINT16_MAX ? position : position - code;
}

JFRC_WALK_INLINE bool jfrc_nmethod_is_stub(const char *nmethod, const char *pc)
{
    return pc >= nmethod + jfrc_vm_int(nmethod, jfrc_hotspot.nmethod_stub_offset);
}

/* A frame that awaits deoptimisation returns to a handler among the stubs. NULL for any other stub. */
__attribute__((cold)) static inline const char *jfrc_original_pc(const char *nmethod, const char *pc,
                                                                 jfrc_stack_slot sp, int32_t frame_words)
{
    int32_t offset = jfrc_vm_int(nmethod, jfrc_hotspot.nmethod_original_pc_offset);
    bool is_handler = pc == jfrc_blob_address(nmethod, jfrc_hotspot.nmethod_deopt_handler) ||
                      pc == jfrc_blob_address(nmethod, jfrc_hotspot.nmethod_deopt_mh_handler);
    const char *original =
        is_handler && (size_t)offset / sizeof *sp < (size_t)frame_words ? jfrc_vm_pointer(sp, offset) : NULL;
    /* A wary walk may have found the handler's address in a slot that has since been given up. */
    return original > nmethod + jfrc_hotspot.nmethod_bytes && !jfrc_nmethod_is_stub(nmethod, original)
               ? original
               : NULL;
}

JFRC_WALK_INLINE bool jfrc_walk_has_frame_pointer(const struct jfrc_walk *walk)
{
    return walk->fp > walk->sp && walk->fp < walk->stack_end - JFRC_SLOT_RETURN - 1;
}

JFRC_WALK_INLINE void jfrc_walk_leave_code(struct jfrc_walk *walk, ptrdiff_t frame_words)
{
    walk->sp += frame_words;
    walk->pc = jfrc_cpu_code_address(walk->sp[-1]);
    walk->fp = (jfrc_stack_slot)walk->sp[-2];
}

/* Moves past the next Java frame, and past any stubs and native code before it. */
JFRC_WALK_INLINE enum jfrc_step jfrc_walk_next(struct jfrc_walk *walk, struct jfrc_physical_frame *frame,
                                               bool wary)
{
    const struct jfrc_hotspot_layout *vm = &jfrc_hotspot;
    for (;;) {
        jfrc_stack_slot sp = walk->sp, fp = walk->fp;
        const char *pc = walk->pc;
        if (jfrc_is_in_interpreter(pc)) {
            if (!jfrc_walk_has_frame_pointer(walk))
                return JFRC_STEP_LOST;
            *frame = (struct jfrc_physical_frame){NULL, fp[JFRC_SLOT_METHOD], fp[vm->bytecode_slot]};
            *walk = (struct jfrc_walk){(jfrc_stack_slot)fp[JFRC_SLOT_SENDER_SP], (jfrc_stack_slot)fp[0],
                                       jfrc_cpu_code_address(fp[JFRC_SLOT_RETURN]), walk->stack_end};
            /* There a callee's frame takes the part of an interpreted caller's that holds no operands. */
            if (JFRC_CPU_IS_ARM && jfrc_is_in_interpreter(walk->pc))
                walk->sp = fp + JFRC_SLOT_RETURN + 1;
            return wary && (walk->sp <= fp || walk->sp >= walk->stack_end) ? JFRC_STEP_LOST : JFRC_STEP_FOUND;
        }
        if (__builtin_expect(pc == vm->call_stub_return, 0)) {
            const char *wrapper = jfrc_walk_has_frame_pointer(walk) ? fp[vm->entry_frame_wrapper_slot] : NULL;
            if (wrapper <= (const char *)fp || wrapper >= (const char *)walk->stack_end - vm->wrapper_bytes)
                return JFRC_STEP_LOST;
            enum jfrc_step step = jfrc_walk_resume(walk, wrapper + vm->wrapper_anchor, fp);
            if (step != JFRC_STEP_FOUND)
                return step;
            continue;
        }

        const char *blob = jfrc_find_blob(pc, wary);
        int32_t frame_words = blob ? jfrc_vm_int(blob, vm->blob_frame_words) : 0;
        if (frame_words <= 0)
            return JFRC_STEP_NO_FRAME;
        bool is_nmethod = jfrc_blob_is_nmethod(blob);
        if (is_nmethod && vm->continuation_entry &&
            jfrc_vm_pointer(blob, vm->nmethod_method) == vm->continuation_entry)
            return JFRC_STEP_BOTTOM;
        if (walk->stack_end - sp <= frame_words)
            return JFRC_STEP_LOST;
        jfrc_walk_leave_code(walk, frame_words);
        if (is_nmethod) {
            if (jfrc_nmethod_is_stub(blob, pc) && !(pc = jfrc_original_pc(blob, pc, sp, frame_words)))
                return JFRC_STEP_LOST;
            *frame = (struct jfrc_physical_frame){blob, NULL, pc};
            return JFRC_STEP_FOUND;
        }
    }
}

#endif
