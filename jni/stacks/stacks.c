#include "jni/stacks/stacks.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "jfr/constants/cache.h"
#include "jni/hotspot/flags.h"
#include "jni/hotspot/frames.h"
#include "jni/hotspot/frozen.h"
#include "jni/hotspot/threads.h"
#include "jni/java/java.h"
#include "jni/jdk/threads.h"
#include "jni/objects/threads.h"
#include "jni/stacks/filters.h"
#include "jni/stacks/methods.h"
#include "os/log.h"

enum {
    FILTERED_FRAMES = 32, /* walked beyond the depth, to make up for those that a filter drops */
    HEAD_WORDS = 2,
    TAIL_WORDS = 1,
};

static _Atomic enum jfrc_stack_walker chosen_walker = JFRC_WALKER_FAST;
static _Atomic size_t chosen_depth = 64;
static _Atomic bool has_looked_at_vm;
static _Atomic bool only_interprets;
static _Atomic uintptr_t zero_start, zero_bytes;

struct request {
    const struct jfrc_jvm *jvm;
    JNIEnv *env;
    size_t skip, depth;
    int64_t filter_id;
    size_t max_frames; /* to walk: one more than can be used, which shows truncation */
    uint64_t *words;
};

void jfrc_stacks_set_walker(enum jfrc_stack_walker walker)
{
    chosen_walker = walker;
}

void jfrc_stacks_set_depth(int frames)
{
    chosen_depth = frames < 1 ? 1 : frames > JFRC_MAX_STACK_DEPTH ? JFRC_MAX_STACK_DEPTH : (size_t)frames;
    if (chosen_depth != (size_t)frames)
        jfrc_log(JFRC_LOG_WARNING, "stackdepth=%d is out of range; using %zu", frames, chosen_depth);
}

void jfrc_stacks_forget(void)
{
    const struct jfrc_jvm *jvm = jfrc_jvm_if_ready();
    if (jvm) {
        jfrc_cache_clear(jvm->names);
        jfrc_cache_clear(jvm->stacks);
    }
}

size_t jfrc_stacks_depth(void)
{
    return chosen_depth;
}

bool jfrc_stacks_are_fast(void)
{
    return jfrc_hotspot_can_walk() && chosen_walker != JFRC_WALKER_JVMTI;
}

/* A library's code lies between its start and its variables, such as a flag. */
static void find_zero(const struct jfrc_jvm *jvm, const void *variable)
{
    char *name = NULL;
    Dl_info library;
    (*jvm->jvmti)->GetSystemProperty(jvm->jvmti, "java.vm.name", &name);
    if (name && strstr(name, "Zero") && dladdr(variable, &library)) {
        zero_start = (uintptr_t)library.dli_fbase;
        zero_bytes = (uintptr_t)variable - zero_start;
    }
    jfrc_jvmti_free(jvm->jvmti, name);
}

struct jfrc_code_range jfrc_stacks_interpreter(void)
{
    uintptr_t bytes = zero_bytes;
    return (struct jfrc_code_range){zero_start, bytes};
}

void jfrc_stacks_prepare(const struct jfrc_jvm *jvm, JNIEnv *env)
{
    if (has_looked_at_vm || !jfrc_java_push_frame(env, 16))
        return;
    struct jfrc_vm_flag compiles = jfrc_vm_flag_find("UseCompiler");
    only_interprets = compiles.exists && !*(const bool *)compiles.value;
    if (only_interprets)
        find_zero(jvm, compiles.value);
    jfrc_java_thread_pause(env);
    jfrc_hotspot_prepare(jvm, env);
    jfrc_java_thread_resume();
    jfrc_log(JFRC_LOG_INFO, "stacks are walked through %s",
             jfrc_stacks_are_fast() ? "gHotSpotVMStructs" : "JVMTI");
    has_looked_at_vm = true;
    (*env)->PopLocalFrame(env, NULL);
}

static jfrc_ref intern(const struct request *request, const struct jfrc_java_frame *found, size_t count)
{
    struct jfrc_frame *frames = malloc(request->depth * sizeof *frames);
    if (!frames)
        return 0;
    size_t kept = 0;
    bool truncated = count == request->max_frames;
    for (size_t i = request->skip; i < count; i++) {
        if (jfrc_stack_filter_matches(request->jvm, request->env, request->filter_id, found[i].method))
            continue;
        if (kept < request->depth)
            frames[kept++] = jfrc_frame_describe(request->jvm, request->env, &found[i]);
        else
            truncated = true;
    }
    jfrc_ref ref = count ? jfrc_intern_stack(request->jvm->constants, frames, kept, truncated) : 0;
    free(frames);
    return ref;
}

/* Fills the request's words with pairs of a method and a location, and returns how many pairs. */
static size_t ask_jvmti(const struct request *request)
{
    _Static_assert(sizeof(jvmtiFrameInfo) == JFRC_WORDS_PER_FRAME * sizeof(uint64_t), "a frame is two words");
    jvmtiEnv *jvmti = request->jvm->jvmti;
    jvmtiFrameInfo *frames = (jvmtiFrameInfo *)(request->words + HEAD_WORDS);
    jint count = 0;
    jvmtiError error = (*jvmti)->GetStackTrace(jvmti, NULL, 0, (jint)request->max_frames, frames, &count);
    return error == JVMTI_ERROR_NONE ? (size_t)count : 0;
}

struct jfrc_java_frame jfrc_stacks_frame_of(jvmtiFrameInfo frame)
{
    return (struct jfrc_java_frame){frame.method, jfrc_hotspot_method_version(frame.method),
                                    frame.location < 0 ? 0 : (int32_t)frame.location,
                                    only_interprets ? JFRC_FRAME_INTERPRETED : JFRC_FRAME_UNKNOWN};
}

static struct jfrc_java_frame jvmti_frame(const struct request *request, size_t index)
{
    return jfrc_stacks_frame_of(((const jvmtiFrameInfo *)(request->words + HEAD_WORDS))[index]);
}

static struct jfrc_cache_query query_for(const struct request *request, enum jfrc_stack_walker walker,
                                         size_t word_count)
{
    request->words[0] = (uint64_t)request->skip << 32 | request->depth << 2 | walker;
    request->words[1] = (uint64_t)request->filter_id;
    return jfrc_cache_query_of(request->words, HEAD_WORDS + word_count);
}

static jfrc_ref walk_with_jvmti(const struct request *request)
{
    size_t count = ask_jvmti(request);
    /* The cache is emptied as a redefinition begins, and the old code runs for a while after that. */
    uint64_t *versions = &request->words[HEAD_WORDS + count * JFRC_WORDS_PER_FRAME];
    *versions = 0;
    for (size_t i = 0; i < count; i++)
        *versions += (uintptr_t)jvmti_frame(request, i).version;
    struct jfrc_cache_query query =
        query_for(request, JFRC_WALKER_JVMTI, count * JFRC_WORDS_PER_FRAME + TAIL_WORDS);
    struct jfrc_cached found = {0};
    if (count == 0 || jfrc_cache_find(request->jvm->stacks, &query, &found))
        return found.ref;

    struct jfrc_java_frame *frames = calloc(count, sizeof *frames);
    for (size_t i = 0; frames && i < count; i++)
        frames[i] = jvmti_frame(request, i);
    found.ref = frames ? intern(request, frames, count) : 0;
    free(frames);
    if (found.ref)
        jfrc_cache_insert(request->jvm->stacks, &query, found);
    return found.ref;
}

static void compare_with_jvmti(const struct request *request, const struct jfrc_java_frame *frames,
                               size_t count)
{
    size_t expected_count = ask_jvmti(request);
    size_t same = 0;
    while (same < count && same < expected_count &&
           frames[same].method == jvmti_frame(request, same).method &&
           frames[same].bytecode_index == jvmti_frame(request, same).bytecode_index)
        same++;
    if (same != count || same != expected_count)
        jfrc_log(JFRC_LOG_ERROR, "stack check: frame %zu differs (walked %zu frames, JVMTI %zu)", same, count,
                 expected_count);
}

/* Returns a count or a failure, like the walker. */
static ptrdiff_t decode(const struct request *request, bool verify, jfrc_ref *ref)
{
    struct jfrc_java_frame *frames = malloc(request->max_frames * sizeof *frames);
    ptrdiff_t count =
        frames ? jfrc_hotspot_decode(request->env, frames, request->max_frames, true) : JFRC_WALK_FAILED;
    if (count >= 0)
        *ref = intern(request, frames, (size_t)count);
    if (count >= 0 && verify)
        compare_with_jvmti(request, frames, (size_t)count);
    free(frames);
    return count;
}

static ptrdiff_t walk_fast(const struct request *request, jfrc_ref *ref)
{
    ptrdiff_t result =
        jfrc_hotspot_fingerprint(request->env, request->words + HEAD_WORDS, request->max_frames);
    if (result < 0)
        return result;
    struct jfrc_cache_query query = query_for(request, JFRC_WALKER_FAST, (size_t)result);
    struct jfrc_cached found = {0};
    if (!jfrc_cache_find(request->jvm->stacks, &query, &found)) {
        result = decode(request, false, &found.ref);
        if (found.ref)
            jfrc_cache_insert(request->jvm->stacks, &query, found);
    }
    *ref = found.ref;
    return result;
}

static void verify(const struct request *request, ptrdiff_t result, jfrc_ref cached)
{
    jfrc_ref fresh = 0;
    if (result < 0 || decode(request, true, &fresh) < 0)
        jfrc_log(JFRC_LOG_DEBUG, "stack check: left to JVMTI");
    else if (fresh != cached)
        jfrc_log(JFRC_LOG_ERROR, "stack check: the cache has another stack for these frames");
}

/* Of the whole stack: with inlining, the physical frames of a fingerprint reach far below the depth. */
static void make_method_ids(const struct request *request)
{
    jvmtiEnv *jvmti = request->jvm->jvmti;
    jint count = 0;
    (*jvmti)->GetFrameCount(jvmti, NULL, &count);
    jvmtiFrameInfo *frames = calloc((size_t)count + 1, sizeof *frames);
    if (frames)
        (*jvmti)->GetStackTrace(jvmti, NULL, 0, count, frames, &count);
    free(frames);
}

/* True if it has just been done. */
static bool prepare_for_frozen_frames(const struct jfrc_jvm *jvm, JNIEnv *env)
{
    if (!jvm->jdk->has_virtual_threads || !jfrc_stacks_are_fast() || jfrc_frozen_is_prepared())
        return false;
    jthread thread = jfrc_thread_current(jvm);
    bool is_virtual = jfrc_thread_is_virtual(jvm, env, thread);
    (*env)->DeleteLocalRef(env, thread);
    if (is_virtual) {
        jfrc_java_thread_pause(env);
        jfrc_frozen_prepare(env);
        jfrc_java_thread_resume();
    }
    return is_virtual;
}

static jfrc_ref walk(const struct request *request)
{
    enum jfrc_stack_walker walker =
        atomic_load_explicit(&chosen_walker, memory_order_relaxed); /* set at start-up */
    if (walker == JFRC_WALKER_JVMTI)
        return walk_with_jvmti(request);
    jfrc_ref ref = 0;
    ptrdiff_t result = walk_fast(request, &ref);
    if (result == JFRC_WALK_FAILED && prepare_for_frozen_frames(request->jvm, request->env))
        result = walk_fast(request, &ref);
    if (result == JFRC_WALK_NEEDS_IDS) {
        make_method_ids(request);
        result = walk_fast(request, &ref);
    }
    if (walker == JFRC_WALKER_VERIFY)
        verify(request, result, ref);
    return result >= 0 ? ref : walk_with_jvmti(request);
}

jfrc_ref jfrc_stack_ref(const struct jfrc_jvm *jvm, JNIEnv *env, size_t skip, int64_t filter_id)
{
    if (!has_looked_at_vm)
        jfrc_stacks_prepare(jvm, env);
    struct jfrc_java_thread *self = jfrc_java_thread();
    if (!self || skip > JFRC_MAX_STACK_DEPTH)
        return self ? jfrc_intern_stack(jvm->constants, NULL, 0, false) : 0;
    struct request request = {jvm, env, skip, chosen_depth, filter_id, 0, NULL};
    request.max_frames = skip + request.depth + (filter_id < 0 ? 0 : FILTERED_FRAMES) + 1;

    /* Taken out for the walk: describing a frame calls Java, which might record an event. */
    struct jfrc_bytes scratch = self->scratch;
    self->scratch = (struct jfrc_bytes){0};
    jfrc_bytes_clear(&scratch);
    request.words = (uint64_t *)jfrc_bytes_extend(
        &scratch,
        (HEAD_WORDS + request.max_frames * JFRC_WORDS_PER_FRAME + TAIL_WORDS) * sizeof *request.words);
    jfrc_ref ref = request.words ? walk(&request) : 0;
    if (self->scratch.data)
        jfrc_bytes_free(&self->scratch);
    self->scratch = scratch;
    return ref;
}
