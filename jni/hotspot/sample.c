#include "jni/hotspot/sample.h"

#include "jni/hotspot/arm_code.h"
#include "jni/hotspot/scopes.h"
#include "jni/hotspot/walk.h"
#include "jni/hotspot/x86_code.h"
#include "os/cpu.h"
#include "os/memory.h"

enum {
    KNOWN_ID_BITS = 13,
    MAX_C_FRAMES = 16,
    MAX_C_FRAME_WORDS = 32,
    INTERPRETER_FIXED_WORDS = 9,
};

/* The VM never frees an id, and clears it when its method goes. So one that points at a method vouches for
 * it. */
static _Atomic jmethodID known_ids[1 << KNOWN_ID_BITS];

bool jfrc_hotspot_can_sample(void)
{
    return jfrc_memory_can_read("somewhere") && !jfrc_memory_can_read((const char *)sizeof(void *));
}

static const char *follow(enum jfrc_trust trust, const char *base, ptrdiff_t offset)
{
    const char *value = NULL;
    if (base)
        jfrc_peek(&(struct jfrc_peeker){.trust = trust}, (void *)&value, base + offset, sizeof value);
    return value;
}

/* The low bytes of the word that is read. */
static uint16_t const_method_u16(enum jfrc_trust trust, const char *const_method, ptrdiff_t field)
{
    return (uint16_t)(uintptr_t)follow(trust, const_method, field);
}

static const char *class_of(enum jfrc_trust trust, const char *method)
{
    const char *pool =
        follow(trust, follow(trust, method, jfrc_hotspot.method_const), jfrc_hotspot.const_method_pool);
    return follow(trust, pool, jfrc_hotspot.pool_holder);
}

/* NULL unless `method` is a Method. */
static jmethodID id_of(enum jfrc_trust trust, const char *method)
{
    _Atomic jmethodID *known =
        &known_ids[(uintptr_t)method * UINT64_C(0x9e3779b97f4a7c15) >> (64 - KNOWN_ID_BITS)];
    jmethodID id = atomic_load_explicit(known, memory_order_relaxed); /* it is checked */
    if (method && jfrc_vm_method_of(id) == method)
        return id;

    const char *class = class_of(trust, method), *ids = follow(trust, class, jfrc_hotspot.class_method_ids);
    uint16_t number = const_method_u16(trust, follow(trust, method, jfrc_hotspot.method_const),
                                       jfrc_hotspot.const_method_idnum);
    if (number >= (uintptr_t)follow(trust, ids, 0)) /* the array begins with its length */
        return NULL;
    const char *found = follow(trust, ids, (ptrdiff_t)((number + 1U) * sizeof(void *)));
    const char *current =
        follow(trust, found, 0); /* another, if the class was redefined while `method` ran */
    if (current != method && class_of(trust, current) != class)
        return NULL;
    id = (jmethodID)(uintptr_t)found;
    atomic_store_explicit(known, id, memory_order_relaxed);
    return id;
}

struct sample {
    struct jfrc_raw_stack *stack;
    struct jfrc_cpu_registers registers; /* if it was interrupted */
    const char *native_thread; /* if it is another thread, whose frames last while it stays at native_sp */
    jfrc_stack_slot native_sp;
    int32_t native_state;
};

static bool has_moved(const struct sample *sample)
{
    const struct jfrc_hotspot_layout *vm = &jfrc_hotspot;
    const char *thread = sample->native_thread;
    atomic_thread_fence(memory_order_acquire); /* after all that was read of its frames */
    return thread &&
           (jfrc_vm_int(thread, vm->thread_state) != sample->native_state ||
            jfrc_vm_pointer(thread, vm->thread_anchor + vm->anchor_sp) != (const char *)sample->native_sp);
}

/* While we walk our own stack, no class can be unloaded. Another thread may return at any moment, and then
 * can. */
static enum jfrc_trust trust_of(const struct sample *sample)
{
    return sample->native_thread ? JFRC_TRUST_NOT : JFRC_TRUST_IF_MAPPED;
}

/* Takes the first of two places in the bytecode that is in the method, as an address or as an index. */
static bool add(struct sample *sample, const char *method, enum jfrc_frame_type type, uintptr_t place,
                uintptr_t other_place)
{
    jmethodID id = has_moved(sample) ? NULL : id_of(trust_of(sample), method);
    if (!id)
        return false;
    enum jfrc_trust trust =
        sample->native_thread ? JFRC_TRUST_NOT : JFRC_TRUST_FULLY; /* its id vouches for it */
    const char *const_method = follow(trust, method, jfrc_hotspot.method_const);
    uintptr_t origin =
        type == JFRC_FRAME_INTERPRETED ? (uintptr_t)const_method + jfrc_hotspot.const_method_bytes : 0;
    size_t code_bytes = const_method_u16(trust, const_method, jfrc_hotspot.const_method_code_bytes);
    size_t index = place - origin < code_bytes ? place - origin : jfrc_bytecode_index(other_place, origin);
    struct jfrc_raw_stack *stack = sample->stack;
    if (stack->count == stack->capacity)
        stack->end = JFRC_STACK_TRUNCATED;
    else
        stack->frames[stack->count++] = (struct jfrc_java_frame){
            id, jfrc_vm_method_of(id), index < code_bytes ? (int32_t)index : 0, type};
    return true;
}

static bool add_outermost(struct sample *sample, const char *nmethod)
{
    return add(sample, jfrc_vm_pointer(nmethod, jfrc_hotspot.nmethod_method), JFRC_FRAME_COMPILED, 0, 0);
}

static bool add_compiled(struct sample *sample, const char *nmethod, const char *pc, bool is_described)
{
    /* Only an nmethod that is in use has a method. */
    if (has_moved(sample) || !id_of(trust_of(sample), jfrc_vm_pointer(nmethod, jfrc_hotspot.nmethod_method)))
        return false;
    struct jfrc_scopes scopes;
    enum jfrc_scope_match match = jfrc_scopes_find(&scopes, nmethod, pc, trust_of(sample));
    if (match == JFRC_SCOPE_NEAREST && is_described)
        return false;
    if (!scopes.next)
        return add_outermost(sample, nmethod);
    while (scopes.next && sample->stack->end != JFRC_STACK_TRUNCATED) {
        ptrdiff_t index;
        const char *method = has_moved(sample) ? NULL : jfrc_scopes_read(&scopes, &index);
        if (!method ||
            !add(sample, method, scopes.next ? JFRC_FRAME_INLINED : JFRC_FRAME_COMPILED, (uintptr_t)index, 0))
            return false;
    }
    return true;
}

/* Where the first frame is. Every later one is at a call that the compiler has described. */
enum first_place {
    AT_DESCRIBED_CALL,
    AT_ANY_CALL, /* calls of stubs and of C have no description */
    ANYWHERE,
};

static bool follows_call(const char *pc)
{
    return JFRC_CPU_IS_ARM ? jfrc_arm_follows_call(pc) : jfrc_x86_follows_call(pc);
}

/* Adds frames, and says whether it got to the bottom or to the depth. */
static bool walk_on(struct sample *sample, struct jfrc_walk walk, enum first_place place)
{
    struct jfrc_raw_stack *stack = sample->stack;
    stack->end = JFRC_STACK_BROKEN;
    for (; stack->end == JFRC_STACK_BROKEN; place = AT_DESCRIBED_CALL) {
        struct jfrc_physical_frame frame;
        enum jfrc_step step = jfrc_walk_next(&walk, &frame, true);
        if (step == JFRC_STEP_BOTTOM && stack->count > 0)
            stack->end = JFRC_STACK_WHOLE;
        if (step != JFRC_STEP_FOUND)
            break;
        uintptr_t position = (uintptr_t)frame.position;
        bool is_described = place == AT_DESCRIBED_CALL ||
                            (place == AT_ANY_CALL && frame.nmethod && !follows_call(frame.position));
        if (frame.nmethod ? !add_compiled(sample, frame.nmethod, frame.position, is_described)
                          : !add(sample, frame.method, JFRC_FRAME_INTERPRETED,
                                 place == ANYWHERE ? sample->registers.bytecode : position, position))
            break;
    }
    return stack->end != JFRC_STACK_BROKEN;
}

/* The caller, if the return address is at `slot`. */
static struct jfrc_walk returning(struct jfrc_walk from, jfrc_stack_slot slot, jfrc_stack_slot fp)
{
    bool is_on_stack = slot >= from.sp && slot < from.stack_end - 1;
    return (struct jfrc_walk){slot + 1, fp, is_on_stack ? jfrc_cpu_code_address(*slot) : NULL,
                              from.stack_end};
}

/* The caller, if the return address is in the link register. */
static struct jfrc_walk linked(const struct sample *sample, struct jfrc_walk from, jfrc_stack_slot sp)
{
    bool is_on_stack = sp >= from.sp && sp < from.stack_end;
    const char *pc = jfrc_cpu_code_address((const char *)sample->registers.link);
    return (struct jfrc_walk){sp, from.fp, is_on_stack ? pc : NULL, from.stack_end};
}

/* The caller, if nothing has happened since its call. */
static struct jfrc_walk just_called(const struct sample *sample, struct jfrc_walk top)
{
    return JFRC_CPU_IS_ARM ? linked(sample, top, top.sp) : returning(top, top.sp, top.fp);
}

/* False if the frame is whole. Else it is being built or taken down, and this finds the caller. */
static bool leave_partial_frame(const struct sample *sample, struct jfrc_walk *walk, const char *nmethod)
{
    struct jfrc_walk top = *walk;
    size_t frame_words = (size_t)jfrc_vm_int(nmethod, jfrc_hotspot.blob_frame_words);
    const char *code = jfrc_blob_address(nmethod, jfrc_hotspot.blob_code);
    if (JFRC_CPU_IS_ARM) {
        struct jfrc_arm_frame frame = jfrc_arm_frame_at(code, top.pc, frame_words);
        *walk = frame.has_pushed_pair ? returning(top, top.sp + 1, (jfrc_stack_slot)top.sp[0])
                                      : linked(sample, top, top.sp + frame.words);
        return !frame.is_whole;
    }
    struct jfrc_x86_frame frame = jfrc_x86_frame_at(code, top.pc, frame_words);
    *walk = returning(top, top.sp + frame.words_below_return,
                      frame.has_pushed_fp ? (jfrc_stack_slot)top.sp[0] : top.fp);
    return !frame.is_whole;
}

/* Could the code before `pc` have called that method? */
static bool may_have_called(const char *pc, const char *nmethod)
{
    const char *caller = jfrc_find_blob(pc, true);
    if (!caller || !jfrc_blob_is_nmethod(caller))
        return jfrc_is_in_interpreter(pc) || pc == jfrc_hotspot.call_stub_return;
    const char *callee = jfrc_find_blob(jfrc_x86_call_target(pc), true);
    return callee &&
           (!jfrc_blob_is_nmethod(callee) || jfrc_vm_pointer(callee, jfrc_hotspot.nmethod_method) ==
                                                 jfrc_vm_pointer(nmethod, jfrc_hotspot.nmethod_method));
}

/*
 * An old return address in the frame may lead to the bottom too, so only a guess without a rival counts. The
 * interpreter leaves a second copy of the right one, which is no rival.
 */
static void walk_from_x87_code(struct sample *sample, struct jfrc_walk top, const char *nmethod)
{
    ptrdiff_t frame_words = jfrc_vm_int(nmethod, jfrc_hotspot.blob_frame_words);
    struct jfrc_walk found = top;
    const char *found_return = NULL;
    bool has_rival = false;
    for (struct jfrc_walk guess = top; guess.sp <= top.sp + jfrc_hotspot.x87_words; guess.sp++) {
        const char *its_return = returning(top, guess.sp + frame_words - 1, NULL).pc;
        if (its_return != found_return && may_have_called(its_return, nmethod) &&
            walk_on(sample, guess, ANYWHERE)) {
            has_rival |= found_return != NULL;
            found = guess;
            found_return = its_return;
        }
        sample->stack->count = 0;
    }
    sample->stack->end = JFRC_STACK_BROKEN;
    if (found_return && !has_rival)
        walk_on(sample, found, ANYWHERE);
    else
        add_compiled(sample, nmethod, top.pc, false);
}

static void walk_from_nmethod(struct sample *sample, struct jfrc_walk top, const char *nmethod)
{
    struct jfrc_walk caller = top;
    if (leave_partial_frame(sample, &caller, nmethod)) {
        if (add_outermost(sample, nmethod))
            walk_on(sample, caller, AT_DESCRIBED_CALL);
    } else if (jfrc_hotspot.x87_words &&
               jfrc_x86_may_have_pushed(jfrc_blob_address(nmethod, jfrc_hotspot.blob_code), top.pc)) {
        walk_from_x87_code(sample, top, nmethod);
    } else {
        walk_on(sample, top, ANYWHERE);
    }
}

/*
 * The link register leads to compiled code, and the frame at `fp` does not. So the interpreter is entering or
 * leaving a method, and that frame is an older one, or none.
 */
static bool walk_from_link(struct sample *sample, struct jfrc_walk top)
{
    const char *pc = just_called(sample, top).pc, *blob = jfrc_find_blob(pc, true);
    if (!blob || !jfrc_blob_is_nmethod(blob) || returning(top, top.fp + JFRC_SLOT_RETURN, NULL).pc == pc)
        return false;
    const uintptr_t *sender_sps = sample->registers.sender_sps,
                    sps[] = {sender_sps[0], sender_sps[1], (uintptr_t)top.sp};
    for (size_t i = 0; i < sizeof sps / sizeof *sps; i++) {
        if (walk_on(sample, linked(sample, top, (jfrc_stack_slot)sps[i]), AT_DESCRIBED_CALL))
            return true;
        sample->stack->count = 0;
    }
    return false;
}

static void walk_from_interpreter(struct sample *sample, struct jfrc_walk top)
{
    if (JFRC_CPU_IS_ARM && walk_from_link(sample, top))
        return;
    bool is_being_built =
        top.fp >= top.sp && top.fp < top.sp + INTERPRETER_FIXED_WORDS && top.fp < top.stack_end - 2;
    if (is_being_built) {
        struct jfrc_walk caller = returning(top, top.fp + JFRC_SLOT_RETURN, (jfrc_stack_slot)top.fp[0]);
        jfrc_stack_slot sender_sp =
            (jfrc_stack_slot)(top.fp == top.sp ? (const char *)sample->registers.bytecode
                                               : top.fp[JFRC_SLOT_SENDER_SP]);
        if (sender_sp > caller.sp && sender_sp < top.stack_end)
            caller.sp = sender_sp;
        walk_on(sample, caller, AT_DESCRIBED_CALL);
    } else if (!walk_on(sample, top, ANYWHERE) && sample->stack->count == 0) {
        walk_on(sample, just_called(sample, top), AT_DESCRIBED_CALL); /* compiled code has just called */
    }
}

/* Follows the frame pointers of a stub, or of C code, to the first return into Java. */
static struct jfrc_walk leave_c_frames(struct jfrc_walk walk)
{
    for (int i = 0; i < MAX_C_FRAMES && walk.fp >= walk.sp && walk.fp < walk.stack_end - 2; i++) {
        walk = returning(walk, walk.fp + 1, (jfrc_stack_slot)walk.fp[0]);
        const char *blob = jfrc_find_blob(walk.pc, true);
        if (jfrc_is_in_interpreter(walk.pc) || (blob && jfrc_vm_int(blob, jfrc_hotspot.blob_frame_words) > 0))
            return walk;
    }
    walk.pc = NULL;
    return walk;
}

/* On AArch64 a return address is in a register, or at the low end of a C frame. Neither tells that frame's
 * size. */
static bool walk_from_higher_up(struct sample *sample, struct jfrc_walk caller)
{
    for (int words = 0; caller.pc && words < MAX_C_FRAME_WORDS; words += 2) {
        caller.sp += 2;
        sample->stack->count = 0;
        if (walk_on(sample, caller, AT_ANY_CALL))
            return true;
    }
    return false;
}

/* The sample goes to the Java method that called. */
static void walk_from_stub(struct sample *sample, struct jfrc_walk top, const char *thread)
{
    struct jfrc_walk anchored = top;
    if (jfrc_walk_resume(&anchored, thread + jfrc_hotspot.thread_anchor, top.sp - 1) != JFRC_STEP_FOUND)
        anchored.pc = NULL;
    const struct jfrc_walk guesses[] = {
        just_called(sample, top),
        returning(top, top.sp + 1, (jfrc_stack_slot)top.sp[0]),
        anchored,
        top,
        leave_c_frames(top),
        returning(top, top.sp + 2, top.fp),
        returning(top, top.sp + 3, top.fp),
    };
    /* A virtual thread's stack may be mostly on the heap, and then no guess gets to the bottom. */
    const struct jfrc_walk *best = guesses;
    size_t best_count = 0;
    for (const struct jfrc_walk *guess = guesses; guess < guesses + sizeof guesses / sizeof *guess; guess++) {
        sample->stack->count = 0;
        if (walk_on(sample, *guess, AT_ANY_CALL))
            return;
        if (sample->stack->count > best_count) {
            best = guess;
            best_count = sample->stack->count;
        }
    }
    if (JFRC_CPU_IS_ARM && (walk_from_higher_up(sample, leave_c_frames(top)) ||
                            walk_from_higher_up(sample, just_called(sample, top))))
        return;
    sample->stack->count = 0;
    walk_on(sample, *best, AT_ANY_CALL);
}

/* Empties `stack`, and returns the lowest address of the thread's. */
static jfrc_stack_slot begin(const char *thread, struct jfrc_raw_stack *stack, struct jfrc_walk *walk)
{
    stack->count = 0;
    stack->end = JFRC_STACK_BROKEN;
    const char *end = jfrc_vm_pointer(thread, jfrc_hotspot.thread_stack_base);
    walk->stack_end = (jfrc_stack_slot)end;
    return (jfrc_stack_slot)(end - jfrc_vm_u64(thread, jfrc_hotspot.thread_stack_bytes));
}

void jfrc_hotspot_sample_self(const char *thread, const ucontext_t *context, struct jfrc_raw_stack *stack)
{
    struct jfrc_cpu_registers registers = jfrc_cpu_registers_of(context);
    struct sample sample = {.stack = stack, .registers = registers};
    struct jfrc_walk top = {(jfrc_stack_slot)registers.sp, (jfrc_stack_slot)registers.fp,
                            (const char *)registers.pc, NULL};
    if (top.sp <= begin(thread, stack, &top) || top.sp >= top.stack_end - 1)
        return;
    const char *blob = jfrc_find_blob(top.pc, true);
    if (jfrc_is_in_interpreter(top.pc))
        walk_from_interpreter(&sample, top);
    else if (blob && jfrc_blob_is_nmethod(blob) && jfrc_vm_int(blob, jfrc_hotspot.blob_frame_words) > 0 &&
             !jfrc_nmethod_is_stub(blob, top.pc))
        walk_from_nmethod(&sample, top, blob);
    else
        walk_from_stub(&sample, top, thread);
}

bool jfrc_hotspot_sample_caller(const char *thread, uintptr_t pc, uintptr_t sp, uintptr_t fp,
                                struct jfrc_raw_stack *stack)
{
    struct jfrc_walk top = {(jfrc_stack_slot)sp, (jfrc_stack_slot)fp, (const char *)pc, NULL};
    if (top.sp <= begin(thread, stack, &top) || top.sp >= top.stack_end - 1)
        return false;
    return walk_on(&(struct sample){.stack = stack}, top, AT_ANY_CALL);
}

static bool sample_anchored(const char *thread, struct sample sample)
{
    struct jfrc_walk top;
    jfrc_stack_slot lowest = begin(thread, sample.stack, &top);
    if (jfrc_walk_resume(&top, thread + jfrc_hotspot.thread_anchor, lowest) != JFRC_STEP_FOUND)
        return false;
    sample.native_sp = top.sp;
    walk_on(&sample, top, AT_ANY_CALL);
    /* It may have come back to the same depth meanwhile, so a broken walk proves nothing. */
    return !has_moved(&sample) && sample.stack->count > 0;
}

bool jfrc_hotspot_sample_native(const char *thread, struct jfrc_raw_stack *stack)
{
    return sample_anchored(thread, (struct sample){.stack = stack,
                                                   .native_thread = thread,
                                                   .native_state = jfrc_hotspot.state_in_native});
}

bool jfrc_hotspot_sample_last_frame(const char *thread, bool is_caller, struct jfrc_raw_stack *stack)
{
    int32_t state = jfrc_vm_int(thread, jfrc_hotspot.thread_state);
    return state != jfrc_hotspot.state_in_java &&
           sample_anchored(thread, (struct sample){.stack = stack,
                                                   .native_thread = is_caller ? NULL : thread,
                                                   .native_state = state});
}
