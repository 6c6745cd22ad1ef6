#include "jfr/emit/backtrace.h"

#include <execinfo.h>

#include "jfr/blackbox/box.h"
#include "jfr/constants/cache.h"
#include "jfr/constants/intern.h"
#include "jfr/emit/hosted_stack.h"
#include "jfr/recorder/symbols.h"

enum {
    OWN_FRAMES = 8, /* at most, between backtrace() and the application */
    HEAD_WORDS = 2,
};

/* Names are the flusher's to find, unless the stack must make sense without the process. */
static jfrc_ref method_at(struct jfrc_constants *constants, uint64_t address, uint64_t generation)
{
    return jfrc_box_directory() ? jfrc_symbols_resolve(constants, address, generation)
                                : jfrc_intern_code_address(constants, address, generation);
}

static jfrc_ref intern(struct jfrc_constants *constants, const uint64_t *addresses, size_t count,
                       uint64_t generation, jfrc_ref below)
{
    struct jfrc_frame frames[JFRC_MAX_NATIVE_FRAMES];
    size_t kept = count < JFRC_MAX_NATIVE_FRAMES ? count : JFRC_MAX_NATIVE_FRAMES;
    for (size_t i = 0; i < kept; i++) /* a return address may already be in the next function */
        frames[i] = (struct jfrc_frame){method_at(constants, addresses[i] - 1, generation), -1,
                                        jfrc_symbols_offset(addresses[i] - 1, generation), JFRC_FRAME_NATIVE};
    if (below && kept == count)
        return jfrc_intern_stack_over(constants, frames, kept, below);
    return jfrc_intern_stack(constants, frames, kept, kept < count);
}

jfrc_ref jfrc_backtrace_ref(const struct jfrc_process *process, const void *top)
{
    void *found[OWN_FRAMES + JFRC_MAX_NATIVE_FRAMES + 1];
    int end = backtrace(found, sizeof found / sizeof found[0]);
    int start = 0;
    while (top && start < end && found[start] != top)
        start++;

    /* Unwinding ends in the controller's generated code, of which it has the better account. */
    const struct jfrc_controller *controller = jfrc_process_controller();
    jfrc_ref below = controller ? controller->stack() : 0;
    struct jfrc_code_range code;
    if (below) {
        code = controller->interpreter();
        end -= end > start;
    } else {
        below = jfrc_hosted_stack_ref(process->constants, &code);
    }
    if (below) {
        int inside = start;
        while (inside < end && !jfrc_code_range_has(code, (uintptr_t)found[inside]))
            inside++;
        end = inside;
    }

    uint64_t words[HEAD_WORDS + JFRC_MAX_NATIVE_FRAMES + 1] = {jfrc_symbols_refresh(), below};
    size_t count = 0;
    while (start < end && count <= JFRC_MAX_NATIVE_FRAMES)
        words[HEAD_WORDS + count++] = (uintptr_t)found[start++];
    if (count == 0)
        return below;

    struct jfrc_cache_query query = jfrc_cache_query_of(words, HEAD_WORDS + count);
    struct jfrc_cached cached = {0};
    if (!jfrc_cache_find(process->backtraces, &query, &cached)) {
        cached.ref = intern(process->constants, words + HEAD_WORDS, count, words[0], below);
        if (cached.ref)
            jfrc_cache_insert(process->backtraces, &query, cached);
    }
    return cached.ref;
}
