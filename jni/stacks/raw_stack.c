#include "jni/stacks/raw_stack.h"

#include <stdlib.h>
#include <string.h>

#include "jfr/constants/cache.h"
#include "jni/hotspot/frames.h"
#include "jni/objects/classes.h"
#include "jni/stacks/methods.h"
#include "jni/stacks/stacks.h"

static size_t bytes_for(size_t frames)
{
    return sizeof(struct jfrc_raw_stack) + frames * sizeof(struct jfrc_java_frame);
}

struct jfrc_raw_stack *jfrc_raw_stack_create(void)
{
    size_t depth = jfrc_stacks_depth();
    struct jfrc_raw_stack *stack = malloc(bytes_for(depth + 1)); /* one more shows truncation */
    if (stack)
        *stack = (struct jfrc_raw_stack){.capacity = depth};
    return stack;
}

/* With no more room than it needs. */
static struct jfrc_raw_stack *copy_of(const struct jfrc_raw_stack *stack)
{
    struct jfrc_raw_stack *copy = malloc(bytes_for(stack->count));
    if (copy) {
        memcpy(copy, stack, bytes_for(stack->count));
        copy->capacity = copy->count;
    }
    return copy;
}

/* Frees `stack`, which has had `walked` frames put in it. */
static struct jfrc_raw_stack *trim(struct jfrc_raw_stack *stack, size_t walked)
{
    stack->count = walked > stack->capacity ? stack->capacity : walked;
    stack->end = walked > stack->capacity ? JFRC_STACK_TRUNCATED : JFRC_STACK_WHOLE;
    struct jfrc_raw_stack *trimmed = walked ? copy_of(stack) : NULL;
    free(stack);
    return trimmed;
}

struct jfrc_raw_stack *jfrc_raw_stack_ask(const struct jfrc_jvm *jvm, jthread thread)
{
    struct jfrc_raw_stack *stack = jfrc_raw_stack_create();
    jvmtiFrameInfo *frames = stack ? malloc((stack->capacity + 1) * sizeof *frames) : NULL;
    jint count = 0;
    if (!frames ||
        (*jvm->jvmti)->GetStackTrace(jvm->jvmti, thread, 0, (jint)stack->capacity + 1, frames, &count) !=
            JVMTI_ERROR_NONE)
        count = 0;
    for (jint i = 0; i < count; i++)
        stack->frames[i] = jfrc_stacks_frame_of(frames[i]);
    free(frames);
    return stack ? trim(stack, (size_t)count) : NULL;
}

struct jfrc_raw_stack *jfrc_raw_stack_take(const struct jfrc_jvm *jvm, JNIEnv *env)
{
    struct jfrc_raw_stack *stack = jfrc_stacks_are_fast() ? jfrc_raw_stack_create() : NULL;
    ptrdiff_t count =
        stack ? jfrc_hotspot_decode(env, stack->frames, stack->capacity + 1, false) : JFRC_WALK_FAILED;
    if (count == JFRC_WALK_NEEDS_IDS) {
        free(jfrc_raw_stack_ask(jvm, NULL));
        count = jfrc_hotspot_decode(env, stack->frames, stack->capacity + 1, false);
    }
    if (count >= 0)
        return trim(stack, (size_t)count);
    free(stack);
    return jfrc_raw_stack_ask(jvm, NULL);
}

jfrc_ref jfrc_raw_stack_ref(const struct jfrc_jvm *jvm, JNIEnv *env, const struct jfrc_raw_stack *stack)
{
    struct jfrc_frame *frames = stack ? malloc((stack->count + 1) * sizeof *frames) : NULL;
    if (!frames)
        return 0;
    size_t count = 0;
    for (; count < stack->count; count++) {
        frames[count] = jfrc_frame_describe(jvm, env, &stack->frames[count]);
        if (!frames[count].method)
            frames[count] = jfrc_intern_remark(jvm->constants, "unloadedMethod");
    }
    if (stack->end == JFRC_STACK_BROKEN)
        frames[count++] = jfrc_intern_remark(jvm->constants, "failedWalk");
    jfrc_ref ref = jfrc_intern_stack(jvm->constants, frames, count, stack->end != JFRC_STACK_WHOLE);
    free(frames);

    /* The cache only holds it, so that it keeps its key. No walk makes a query of one word. */
    struct jfrc_cache_query query = jfrc_cache_query_of(&ref, 1);
    if (ref && !jfrc_cache_find(jvm->stacks, &query, &(struct jfrc_cached){0}))
        jfrc_cache_insert(jvm->stacks, &query, (struct jfrc_cached){.ref = ref});
    return ref;
}
