#include "jni/stacks/methods.h"

#include "jfr/constants/cache.h"
#include "jni/hotspot/frames.h"
#include "jni/hotspot/recorder.h"
#include "jni/java/java.h"
#include "jni/objects/classes.h"
#include "os/macros.h"

enum {
    NO_LINE = -1,
    NATIVE_METHOD = -2, /* in a cached line */
};

/*
 * Keeps the method from being unloaded. If its class was unreachable, a collector that is marking does not
 * learn of the reference that JVMTI gives (JDK-8339725), but it does of one made from a weak reference.
 */
static jclass hold_class_of(jvmtiEnv *jvmti, JNIEnv *env, jmethodID method)
{
    jclass class;
    if ((*jvmti)->GetMethodDeclaringClass(jvmti, method, &class) != JVMTI_ERROR_NONE)
        return NULL;
    jweak weak = (*env)->NewWeakGlobalRef(env, class);
    (*env)->DeleteLocalRef(env, class);
    if (jfrc_java_failed(env) || !weak)
        return NULL;
    class = (*env)->NewLocalRef(env, weak);
    (*env)->DeleteWeakGlobalRef(env, weak);
    return class;
}

static struct jfrc_cached describe_method(const struct jfrc_jvm *jvm, JNIEnv *env, jmethodID method)
{
    jvmtiEnv *jvmti = jvm->jvmti;
    char *name = NULL, *descriptor = NULL;
    jclass class = hold_class_of(jvmti, env, method);
    jint modifiers = 0;
    struct jfrc_cached result = {0};
    if (class && (*jvmti)->GetMethodName(jvmti, method, &name, &descriptor, NULL) == JVMTI_ERROR_NONE &&
        (*jvmti)->GetMethodModifiers(jvmti, method, &modifiers) == JVMTI_ERROR_NONE) {
        const uint64_t parts[JFRC_MAX_PARTS] = {jfrc_class_ref(jvm, env, class), jfrc_symbol_ref(jvm, name),
                                                jfrc_symbol_ref(jvm, descriptor), (uint32_t)modifiers,
                                                jfrc_hotspot_method_is_hidden(jvm, method)};
        result = (struct jfrc_cached){jfrc_intern_parts_as(jvm->constants, JFRC_METHODS,
                                                           jfrc_hotspot_method_id(env, class, method), parts),
                                      (uint32_t)modifiers};
    }
    (*env)->DeleteLocalRef(env, class);
    jfrc_jvmti_free(jvmti, name);
    jfrc_jvmti_free(jvmti, descriptor);
    return result;
}

/* With the modifiers in `extra`. */
static struct jfrc_cached find_method(const struct jfrc_jvm *jvm, JNIEnv *env, jmethodID method)
{
    const uint64_t words[] = {JFRC_QUERY_METHOD, (uintptr_t)method}; /* the VM never reuses a jmethodID */
    struct jfrc_cache_query query = jfrc_cache_query_of(words, JFRC_COUNT(words));
    struct jfrc_cached found;
    if (!jfrc_cache_find(jvm->names, &query, &found)) {
        found = describe_method(jvm, env, method);
        if (found.ref)
            jfrc_cache_insert(jvm->names, &query, found);
    }
    return found;
}

/* The table is in no order. Of lines that share a start, the VM's own traces take the first on an exact hit.
 */
static int32_t find_line(jvmtiEnv *jvmti, jmethodID method, int32_t bytecode_index)
{
    jint count;
    jvmtiLineNumberEntry *table;
    if ((*jvmti)->GetLineNumberTable(jvmti, method, &count, &table) != JVMTI_ERROR_NONE)
        return NO_LINE;
    jvmtiLineNumberEntry best = {.start_location = -1, .line_number = NO_LINE};
    for (jint i = 0; i < count && best.start_location != bytecode_index; i++) {
        if (table[i].start_location <= bytecode_index && table[i].start_location >= best.start_location)
            best = table[i];
    }
    jfrc_jvmti_free(jvmti, table);
    return best.line_number;
}

/* The table that JVMTI gives is that of the method as it is now. */
static int32_t find_line_of(jvmtiEnv *jvmti, const struct jfrc_java_frame *frame)
{
    int32_t line = find_line(jvmti, frame->method, frame->bytecode_index);
    const void *version = jfrc_hotspot_method_version(frame->method);
    return version && frame->version && version != frame->version ? NO_LINE : line;
}

struct jfrc_frame jfrc_frame_describe(const struct jfrc_jvm *jvm, JNIEnv *env,
                                      const struct jfrc_java_frame *frame)
{
    const uint64_t words[] = {JFRC_QUERY_FRAME, (uintptr_t)frame->method, (uintptr_t)frame->version,
                              (uint32_t)frame->bytecode_index};
    struct jfrc_cache_query query = jfrc_cache_query_of(words, JFRC_COUNT(words));
    struct jfrc_cached found;
    if (!jfrc_cache_find(jvm->names, &query, &found)) {
        found = find_method(jvm, env, frame->method);
        bool is_native = found.extra & JFRC_ACC_NATIVE;
        found.extra = (uint32_t)(is_native ? NATIVE_METHOD : find_line_of(jvm->jvmti, frame));
        if (found.ref)
            jfrc_cache_insert(jvm->names, &query, found);
    }
    if ((int32_t)found.extra == NATIVE_METHOD)
        return (struct jfrc_frame){found.ref, NO_LINE, 0, JFRC_FRAME_NATIVE};
    return (struct jfrc_frame){found.ref, (int32_t)found.extra, frame->bytecode_index, frame->type};
}
