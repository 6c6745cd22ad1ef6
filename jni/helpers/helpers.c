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
JFRC_EMBED_CLASS(JfrcoreEncoder)
JFRC_EMBED_CLASS(JfrcoreGuest)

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
    jfrc_java_initialise(env, jfrc_java_class(env, "jdk/jfr/internal/JfrcoreClassKey"));
    jfrc_java_initialise(env, jfrc_java_class(env, JFRC_ENCODER_CLASS));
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

/* Its type is int up to JDK 21, and long in 25. */
static jlong JNICALL first_byte_offset(JNIEnv *env, jclass unused JFRC_UNUSED)
{
    static const char name[] = "ARRAY_BYTE_BASE_OFFSET";
    jclass unsafe = jfrc_jvm_if_ready()->jdk->lacks_get_reference
                        ? NULL
                        : jfrc_java_class(env, "jdk/internal/misc/Unsafe");
    if (!unsafe)
        return 0;
    jfieldID field = (*env)->GetStaticFieldID(env, unsafe, name, "I");
    if (!jfrc_java_failed(env))
        return (*env)->GetStaticIntField(env, unsafe, field);
    field = (*env)->GetStaticFieldID(env, unsafe, name, "J");
    return jfrc_java_failed(env) ? 0 : (*env)->GetStaticLongField(env, unsafe, field);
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
    const JNINativeMethod encoder_native = jfrc_java_native("firstByteOffset", "()J", first_byte_offset);
    const struct jfrc_jdk *jdk = jfrc_jvm_if_ready()->jdk;
    return jfrc_java_bind(env, define_JfrcoreEncoder(jdk, env), &encoder_native, 1) &&
           jfrc_java_bind(env, define_JfrcoreNatives(jdk, env), natives, JFRC_COUNT(natives)) &&
           jfrc_java_bind(env, define_JfrcoreClassKey(jdk, env), class_key_natives,
                          JFRC_COUNT(class_key_natives));
}

static const _Atomic uint64_t *_Atomic guest_mark;

static jclass JNICALL virtual_thread_class(JNIEnv *env, jclass unused JFRC_UNUSED)
{
    return jfrc_java_class(env, "java/lang/VirtualThread");
}

static jclass JNICALL writer_class(JNIEnv *env, jclass unused JFRC_UNUSED)
{
    return jfrc_java_class(env, jfrc_jvm_if_ready()->jdk->writer_class);
}

static jlong JNICALL threads_generation_address(JNIEnv *env JFRC_UNUSED, jclass unused JFRC_UNUSED)
{
    return (jlong)(uintptr_t)jfrc_cache_generation(jfrc_jvm_if_ready()->threads);
}

static jlong JNICALL mark_address(JNIEnv *env JFRC_UNUSED, jclass unused JFRC_UNUSED)
{
    return (jlong)(uintptr_t)guest_mark;
}

static void set_flag(JNIEnv *env, const char *name, bool on)
{
    jfieldID field = entries.class ? (*env)->GetStaticFieldID(env, entries.class, name, "Z") : NULL;
    if (!jfrc_java_failed(env) && field)
        (*env)->SetStaticBooleanField(env, entries.class, field, on);
}

void jfrc_helpers_note_tracing(JNIEnv *env, bool is_on)
{
    set_flag(env, "tracesMethods", is_on);
}

/* If this fails, as on a full stack, virtual threads go on asking the natives. */
void jfrc_helpers_admit_guests(JNIEnv *env, const _Atomic uint64_t *mark)
{
    const JNINativeMethod natives[] = {
        jfrc_java_native("virtualThreadClass", "()Ljava/lang/Class;", virtual_thread_class),
        jfrc_java_native("writerClass", "()Ljava/lang/Class;", writer_class),
        jfrc_java_native("generationAddress", "()J", threads_generation_address),
        jfrc_java_native("markAddress", "()J", mark_address),
    };
    if (!entries.class || atomic_exchange(&guest_mark, mark) ||
        !jfrc_java_bind(env, define_JfrcoreGuest(jfrc_jvm_if_ready()->jdk, env), natives,
                        JFRC_COUNT(natives)) ||
        !jfrc_java_initialise(env, jfrc_java_class(env, "jdk/jfr/internal/JfrcoreGuest")))
        return;
    set_flag(env, "hasGuests", true);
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
