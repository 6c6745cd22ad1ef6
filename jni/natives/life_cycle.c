/* The natives that start, rotate, flush and stop the recorder. */
#include "jni/natives/life_cycle.h"

#include "buffers/pool.h"
#include "jfr/blackbox/box.h"
#include "jfr/blackbox/keeper.h"
#include "jfr/emit/vm_event.h"
#include "jfr/import/feed.h"
#include "jfr/recorder/recorder.h"
#include "jfr/runtime/process.h"
#include "jfr/runtime/tasks.h"
#include "jfr/trigger/triggers.h"
#include "jfr_jni.h"
#include "jfr_vm.h"
#include "jni/events/events.h"
#include "jni/events/merge/merge.h"
#include "jni/hotspot/threads.h"
#include "jni/java/java.h"
#include "jni/jdk/jvm.h"
#include "jni/natives/box_repository.h"
#include "jni/natives/c_events.h"
#include "jni/natives/crash_hooks.h"
#include "jni/natives/event_writer.h"
#include "jni/natives/fresh_metadata.h"
#include "jni/natives/instrument.h"
#include "jni/natives/rotation.h"
#include "jni/natives/set_up.h"
#include "jni/objects/threads.h"
#include "os/linker_lock.h"
#include "os/loaded_files.h"
#include "os/log.h"
#include "os/time.h"

static _Atomic bool is_created;

/* NULL if there can be none. */
static struct jfrc_recorder *recorder_of(JNIEnv *env)
{
    const struct jfrc_jvm *jvm = jfrc_jvm(env);
    return jvm ? jvm->recorder : NULL;
}

jboolean JNICALL jfr_is_enabled(void)
{
    return jfr_vm_is_enabled();
}

jboolean JNICALL jfr_is_disabled(void)
{
    const struct jfrc_jvm *jvm = jfrc_jvm_if_ready(); /* which knows even if no agent has told the host */
    return jfr_vm_is_disabled() || (jvm && jvm->is_switched_off);
}

jboolean JNICALL jfr_is_started(void)
{
    return jfr_vm_is_recording();
}

jboolean JNICALL jfr_is_recording(JNIEnv *env, jobject unused JFRC_UNUSED)
{
    jboolean is_recording = jfr_is_started();
    if (is_recording)
        jfrc_metadata_fetch_if_registering(env);
    return is_recording;
}

jboolean JNICALL jfr_is_available(JNIEnv *env, jclass unused JFRC_UNUSED)
{
    return jfrc_jvm(env) && !jfr_is_disabled();
}

jboolean JNICALL jfr_create_jfr(JNIEnv *env, jobject unused JFRC_UNUSED, jboolean simulate_failure)
{
    if (!is_created && (simulate_failure || !jfrc_jvm(env))) {
        jfrc_java_throw(env, "java/lang/IllegalStateException", "Unable to start Jfr");
        return JNI_FALSE;
    }
    jfrc_jvm_find_group(jfrc_jvm(env)->jvmti, env);
    jfrc_hotspot_find_thread_key(env);
    jfrc_linker_lock_find();
    jfrc_load_unwinder();
    jfrc_box_repository_adopt(env);
    jfrc_events_choose_source(jfrc_jvm(env), env);
    jfrc_process_is_enabled = is_created = true;
    return JNI_TRUE;
}

/* Buffers and constants stay: daemon threads may be in the middle of an event. */
jboolean JNICALL jfr_destroy_jfr(JNIEnv *env, jobject unused)
{
    jfr_end_recording(env, unused);
    is_created = false;
    jfrc_box_note_survival();
    jfrc_box_repository_spare(env);
    /* The exit is clean, even if a thread starts another recording meanwhile. */
    jfrc_box_keep_at_exit(jfrc_box_repository_is_preserved(env));
    return JNI_TRUE;
}

void JNICALL jfr_begin_recording(JNIEnv *env, jobject unused JFRC_UNUSED)
{
    if (!recorder_of(env))
        return;
    jfrc_instrument_watch(jfrc_jvm(env)); /* which also tells of other agents' redefinitions */
    jfrc_crash_hooks_update(env);
    jfrc_event_writer_prepare(jfrc_jvm(env), env);
    jfrc_c_events_prepare(env);
    jfrc_threads_look_for_new_names(jfrc_jvm(env), env);
    jfrc_recorder_begin(recorder_of(env));
    jfrc_metadata_fetch_if_stale(env);
    jfrc_events_begin(env);
    jfrc_triggers_set_lag(jfrc_merge_lag_ns());
}

void JNICALL jfr_end_recording(JNIEnv *env, jobject unused JFRC_UNUSED)
{
    if (!recorder_of(env))
        return;
    jfrc_events_end(env);
    jfrc_triggers_settle(true);
    jfrc_recorder_end(recorder_of(env));
}

static void pace_chunks(void)
{
    enum {
        MAX_CHUNKS_PER_SECOND = 90
    };
    static _Atomic uint64_t next_ns;
    jfrc_sleep_until(next_ns);
    next_ns = jfrc_monotonic_ns() + JFRC_NS_PER_SECOND / MAX_CHUNKS_PER_SECOND;
}

void JNICALL jfr_set_output(JNIEnv *env, jobject unused JFRC_UNUSED, jstring path)
{
    const struct jfrc_jvm *jvm = jfrc_jvm(env);
    if (!jvm)
        return;
    jfrc_events_end_chunk(env);
    struct jfrc_text text = jfrc_java_path(env, path);
    jfrc_keeper_note_chunk(text.data);
    if (!path) /* a dump from memory, whose chunk is soon deleted */
        jfrc_triggers_settle(false);
    if (jfrc_recorder_set_output(jvm->recorder, text.data) != JFRC_OK || (path && !text.data))
        jfrc_log(JFRC_LOG_ERROR, "out of memory: events stay in memory until the next chunk");
    jfrc_rotation_note_output(text.data);
    jfrc_threads_look_for_new_names(jvm, env);
    jfrc_text_free(text);
    if (path && jvm->jdk->runs_out_of_chunk_names)
        pace_chunks();
}

void JNICALL jfr_flush(JNIEnv *env, jobject unused JFRC_UNUSED)
{
    if (!recorder_of(env))
        return;
    jfrc_events_flush(env);
    jfrc_recorder_flush(recorder_of(env));
}

void JNICALL jfr_mark_chunk_final(JNIEnv *env, jobject unused JFRC_UNUSED)
{
    if (recorder_of(env))
        jfrc_recorder_mark_final(recorder_of(env));
}

jboolean JNICALL jfr_should_rotate_disk(JNIEnv *env, jobject unused JFRC_UNUSED)
{
    return recorder_of(env) && jfrc_recorder_should_rotate(recorder_of(env)) && jfrc_rotation_is_possible();
}

jlong JNICALL jfr_chunk_start_nanos(JNIEnv *env, jobject unused JFRC_UNUSED)
{
    return recorder_of(env) ? (jlong)jfrc_recorder_boundary_ns(recorder_of(env)) : 0;
}

void JNICALL jfr_store_metadata_descriptor(JNIEnv *env, jobject unused JFRC_UNUSED, jbyteArray descriptor)
{
    if (!descriptor || !recorder_of(env))
        return;
    size_t size = (size_t)(*env)->GetArrayLength(env, descriptor);
    jbyte *bytes = (*env)->GetByteArrayElements(env, descriptor, NULL);
    if (jfrc_java_failed(env) || !bytes ||
        jfrc_recorder_set_metadata(recorder_of(env), (uint8_t *)bytes, size, true) != JFRC_OK)
        jfrc_log(JFRC_LOG_ERROR, "out of memory: new event types will be missing from the recording");
    else
        jfrc_vm_types_learn((uint8_t *)bytes, size);
    if (bytes && jfrc_merge_is_wanted())
        jfrc_feed_set_descriptor((uint8_t *)bytes, size);
    if (bytes)
        (*env)->ReleaseByteArrayElements(env, descriptor, bytes, JNI_ABORT);
}

void JNICALL jfr_emit_data_loss(JNIEnv *env, jclass unused JFRC_UNUSED, jlong bytes)
{
    if (bytes > 0 && jfrc_jvm(env))
        jfrc_pool_add_loss(jfrc_jvm(env)->pool, (uint64_t)bytes);
}

/* A global reference. NULL if the heap is too full to look. */
static jobject find_rotation_monitor(JNIEnv *env)
{
    if (!jfrc_java_push_frame(env, 8))
        return NULL;
    jclass front_end = jfrc_java_class(env, JFRC_JVM_CLASS);
    jobject monitor = NULL;
    for (const char *const *field = jfrc_rotation_monitor_fields; *field && !monitor; field++)
        monitor =
            (*env)->NewGlobalRef(env, jfrc_java_get_static(env, front_end, *field, "Ljava/lang/Object;"));
    (*env)->PopLocalFrame(env, NULL);
    return monitor;
}

/* The calling thread joins the VM only now. If it cannot, the front end polls once a second anyway. */
void jfrc_life_cycle_on_chunk_full(void)
{
    static jobject monitor;
    JNIEnv *env = jfrc_jvm_join(jfrc_jvm_if_ready(), JFRC_TASKS_NAME);
    if (env && !monitor)
        monitor = find_rotation_monitor(env);
    if (env && monitor && (*env)->MonitorEnter(env, monitor) == JNI_OK) {
        jfrc_java_call(env, monitor, "notifyAll", "()V");
        (*env)->MonitorExit(env, monitor);
    }
}
