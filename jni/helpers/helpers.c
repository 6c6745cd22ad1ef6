#include "jni/helpers/helpers.h"

#include "jfr/constants/cache.h"
#include "jfr_jni.h"
#include "jni/hotspot/recorder.h"
#include "jni/java/java.h"
#include "jni/jdk/embedded.h"
#include "jni/jdk/jvm.h"
#include "os/macros.h"

JFRC_EMBED_CLASS(JfrcoreNatives)
JFRC_EMBED_CLASS(JfrcoreClassKey)

/* Set while jdk.jfr.internal.JVM initialises, which every event comes after. */
static struct {
    jclass class;
    jobjectArray table;
    jsize table_length;
    jfieldID thread, writer, position_address;
} entries;

static void find_table(JNIEnv *env, jclass helper)
{
    entries.thread = jfrc_java_field(env, helper, "thread", "Ljava/lang/Thread;");
    entries.writer = jfrc_java_field(env, helper, "writer", "Ljava/lang/Object;");
    entries.position_address = jfrc_java_field(env, helper, "positionAddress", "J");
    jobject table = jfrc_java_get_static(env, helper, "WRITERS", "[L" JFRC_HELPER_CLASS ";");
    if (table) {
        entries.table = (*env)->NewGlobalRef(env, table);
        entries.table_length = (*env)->GetArrayLength(env, table);
        entries.class = entries.table ? (*env)->NewGlobalRef(env, helper) : NULL;
    }
}

static void JNICALL register_natives(JNIEnv *env, jclass helper)
{
    find_table(env, helper);
    /* Initialised now, for at its first use the stack or the heap may be full, and that would be for good. */
    jfrc_java_field(env, jfrc_java_class(env, "jdk/jfr/internal/JfrcoreClassKey"), "key", "J");
    jclass front_end = jfrc_java_class(env, JFRC_JVM_CLASS);
    if (front_end) {
        jfrc_hotspot_recorder_capture(env, front_end);
        jfr_register_natives(env, front_end);
    }
}

static jlong JNICALL generation_address(JNIEnv *env JFRC_UNUSED, jclass unused JFRC_UNUSED)
{
    return (jlong)(uintptr_t)jfrc_cache_generation(jfrc_jvm_if_ready()->names);
}

static bool bind(JNIEnv *env, jclass class, const JNINativeMethod *natives, jint count)
{
    bool bound = class && (*env)->RegisterNatives(env, class, natives, count) == JNI_OK;
    return !jfrc_java_failed(env) && bound;
}

bool jfrc_helpers_define(JNIEnv *env)
{
    const JNINativeMethod natives[] = {
        jfrc_java_native("registerNatives", "()V", register_natives),
        jfrc_java_native("counterTime", "()J", jfr_elapsed_counter),
        jfrc_java_native("findEventWriter", "()Ljava/lang/Object;", jfr_get_event_writer),
        jfrc_java_native("commitInLibrary", "(J)J", jfr_commit),
    };
    const JNINativeMethod class_key_natives[] = {
        jfrc_java_native("generationAddress", "()J", generation_address),
        jfrc_java_native("findKey", "(Ljava/lang/Class;)J", jfr_class_id),
    };
    const struct jfrc_jdk *jdk = jfrc_jvm_if_ready()->jdk;
    return bind(env, define_JfrcoreNatives(jdk, env), natives, JFRC_COUNT(natives)) &&
           bind(env, define_JfrcoreClassKey(jdk, env), class_key_natives, JFRC_COUNT(class_key_natives));
}

jobject jfrc_helper_entry_create(JNIEnv *env, jobject thread, jobject writer)
{
    jobject entry = entries.class ? (*env)->AllocObject(env, entries.class) : NULL;
    if (jfrc_java_failed(env) || !entry)
        return NULL;
    (*env)->SetObjectField(env, entry, entries.thread, thread);
    (*env)->SetObjectField(env, entry, entries.writer, writer);
    return (*env)->NewGlobalRef(env, entry);
}

static void set_slot(JNIEnv *env, uint64_t java_thread_id, jobject entry)
{
    (*env)->SetObjectArrayElement(env, entries.table, (jsize)java_thread_id & (entries.table_length - 1),
                                  entry);
    jfrc_java_failed(env);
}

void jfrc_helper_entry_remove(JNIEnv *env, jobject entry, uint64_t java_thread_id)
{
    if (entry)
        set_slot(env, java_thread_id, NULL);
}

void jfrc_helper_entry_evict(JNIEnv *env, uint64_t java_thread_id)
{
    if (entries.table)
        set_slot(env, java_thread_id, NULL);
}

void jfrc_helper_entry_install(JNIEnv *env, jobject entry, uint64_t java_thread_id)
{
    if (entry)
        set_slot(env, java_thread_id, entry);
}

void jfrc_helper_entry_set_position(JNIEnv *env, jobject entry, const void *position_address)
{
    if (entry)
        (*env)->SetLongField(env, entry, entries.position_address, (jlong)(uintptr_t)position_address);
}
