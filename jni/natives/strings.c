/*
 * The front end's string pool.
 *
 * Java caches the key of each string that it has defined, and expects to be told to forget them at a
 * chunk boundary, in a different way in each JDK. We never tell it. Every string is held for as long as
 * Java may have its key, and goes into whichever chunks use it. To bound that, once there are more
 * strings than Java's cache can hold, we empty the cache ourselves and let go of them all.
 */
#include <stdlib.h>

#include "jfr/recorder/recorder.h"
#include "jfr_jni.h"
#include "jni/java/java.h"
#include "jni/natives/set_up.h"
#include "jni/objects/threads.h"
#include "os/lock.h"
#include "os/macros.h"

enum {
    /* Just above Java's own limits, 32 Ki strings and 16 Mi characters. */
    MAX_HELD_STRINGS = 36 << 10,
    MAX_HELD_CHARACTERS = 18 << 20,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct jfrc_bytes held; /* refs */
static size_t held_characters;

static bool empty_java_cache(const struct jfrc_jvm *jvm, JNIEnv *env)
{
    static const char map[] = "Ljava/util/concurrent/ConcurrentHashMap;";
    if (!jfrc_java_push_frame(env, 8))
        return false;
    jfrc_java_thread_pause(env);
    jclass pool = jfrc_java_class(env, "jdk/jfr/internal/StringPool");
    jobject cache =
        jvm->jdk->has_static_string_cache
            ? jfrc_java_get_static(env, pool, "cache", map)
            : jfrc_java_get(
                  env,
                  jfrc_java_get_static(env, pool, "sp", "Ljdk/jfr/internal/StringPool$SimpleStringIdPool;"),
                  "cache", map);
    jmethodID clear =
        cache ? (*env)->GetMethodID(env, (*env)->GetObjectClass(env, cache), "clear", "()V") : NULL;
    if (clear)
        (*env)->CallVoidMethod(env, cache, clear);
    bool emptied = !jfrc_java_failed(env) && clear;
    jfrc_java_thread_resume();
    (*env)->PopLocalFrame(env, NULL);
    return emptied;
}

static void remember(const jfrc_ref *refs, size_t count, size_t characters)
{
    jfrc_lock(&lock);
    jfrc_bytes_put(&held, refs, count * sizeof *refs);
    held.failed = false; /* those strings are then held for good */
    held_characters += characters;
    jfrc_unlock(&lock);
}

static void forget_if_many(const struct jfrc_jvm *jvm, JNIEnv *env)
{
    struct jfrc_bytes old = {0};
    jfrc_lock(&lock);
    if (held.size / sizeof(jfrc_ref) > MAX_HELD_STRINGS || held_characters > MAX_HELD_CHARACTERS) {
        old = held;
        held = (struct jfrc_bytes){0};
        held_characters = 0;
    }
    jfrc_unlock(&lock);

    const jfrc_ref *refs = (const jfrc_ref *)old.data;
    size_t count = old.size / sizeof *refs;
    if (count > 0 && !empty_java_cache(jvm, env)) {
        remember(refs, count, 0);
        count = 0;
    }
    for (size_t i = 0; i < count; i++)
        jfrc_constants_release(jvm->constants, refs[i]);
    jfrc_bytes_free(&old);
}

jboolean JNICALL jfr_define_string_constant(JNIEnv *env, jclass unused JFRC_UNUSED, jlong key, jstring text)
{
    const struct jfrc_jvm *jvm = jfrc_jvm(env);
    if (!jvm || key <= 0 || !text)
        return JNI_FALSE;
    forget_if_many(jvm, env);

    /* As UTF-16, which keeps even a lone surrogate. */
    jsize length = (*env)->GetStringLength(env, text);
    jchar *units = malloc(((size_t)length + 1) * sizeof *units);
    struct jfrc_bytes value = {.failed = !units};
    if (units) {
        (*env)->GetStringRegion(env, text, 0, length, units);
        jfrc_bytes_put_utf16(&value, units, (size_t)length);
    }
    jfrc_ref ref = jfrc_ref_of(JFRC_STRINGS, (uint64_t)key);
    bool defined = jfrc_constants_define(jvm->constants, ref, &value);
    if (defined)
        remember(&ref, 1, (size_t)length);
    jfrc_bytes_free(&value);
    free(units);
    return defined;
}

/* Defines the string whatever the epoch, because Java has already shown its key to other threads. */
jboolean JNICALL jfr_add_string_constant(JNIEnv *env, jclass unused, jboolean epoch JFRC_UNUSED, jlong key,
                                         jstring text)
{
    jfr_define_string_constant(env, unused, key, text);
    const struct jfrc_jvm *jvm = jfrc_jvm(env);
    return jvm && *jfrc_recorder_boundary_parity(jvm->recorder);
}

jlong JNICALL jfr_get_epoch_address(JNIEnv *env, jobject unused JFRC_UNUSED)
{
    static const _Atomic uint8_t never_flips;
    const struct jfrc_jvm *jvm = jfrc_jvm(env);
    return (jlong)(uintptr_t)(jvm ? jfrc_recorder_boundary_parity(jvm->recorder) : &never_flips);
}
