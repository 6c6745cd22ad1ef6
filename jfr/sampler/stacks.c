#include "jfr/sampler/stacks.h"

#include "jfr/recorder/symbols.h"
#include "jfr/runtime/process.h"

static uint64_t generation;

void jfrc_sampled_files_refresh(void)
{
    generation = jfrc_symbols_refresh();
    jfrc_code_map_refresh(generation);
}

/* The cache's other queries are longer. */
static struct jfrc_frame frame_at(const struct jfrc_process *process, uint64_t address, uint64_t stamp)
{
    const uint64_t words[] = {address, stamp << 32 ^ generation};
    struct jfrc_cache_query query = jfrc_cache_query_of(words, 2);
    struct jfrc_cached found;
    if (jfrc_cache_find(process->backtraces, &query, &found))
        return (struct jfrc_frame){found.ref, -1, (int32_t)found.extra, JFRC_FRAME_NATIVE};
    uintptr_t start = jfrc_code_map_function(jfrc_code_map_acquire(), address);
    jfrc_code_map_release();
    struct jfrc_frame frame = jfrc_symbols_frame(process->constants, address, start, stamp, generation);
    if (frame.method && frame.bytecode_index) /* else a library may yet be loaded there */
        jfrc_cache_insert(process->backtraces, &query,
                          (struct jfrc_cached){frame.method, (uint32_t)frame.bytecode_index});
    return frame;
}

jfrc_ref jfrc_sampled_stack_ref(const struct jfrc_unwound *native, size_t count, jfrc_ref below)
{
    const struct jfrc_process *process = jfrc_process_if_any();
    struct jfrc_frame frames[JFRC_MAX_UNWOUND_FRAMES + 1];
    enum jfrc_unwound_end end = count < native->count ? JFRC_UNWOUND_WHOLE : native->end;
    for (size_t i = 0; i < count; i++)
        frames[i] = frame_at(process, native->addresses[i], native->stamp);
    if (end == JFRC_UNWOUND_FAILED || (end == JFRC_UNWOUND_FOREIGN && !below))
        frames[count++] = jfrc_intern_remark(process->constants, "failedWalk");
    jfrc_ref ref = !below  ? jfrc_intern_stack(process->constants, frames, count, end != JFRC_UNWOUND_WHOLE)
                   : count ? jfrc_intern_stack_over(process->constants, frames, count, below)
                           : below;

    /* The cache only holds it, so that it keeps its key. */
    struct jfrc_cache_query query = jfrc_cache_query_of(&ref, 1);
    if (ref && !jfrc_cache_find(process->backtraces, &query, &(struct jfrc_cached){0}))
        jfrc_cache_insert(process->backtraces, &query, (struct jfrc_cached){.ref = ref});
    return ref;
}
