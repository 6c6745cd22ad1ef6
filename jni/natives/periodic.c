/* The natives with which the front end asks for the VM's events. */
#include "jni/natives/periodic.h"

#include "jfr_jni.h"
#include "jni/events/heap/leaks.h"
#include "jni/events/merge/merge.h"
#include "jni/events/merge/vm_exit.h"
#include "jni/events/periodic/periodic.h"
#include "jni/hotspot/recorder.h"
#include "jni/natives/set_up.h"

jboolean JNICALL jfr_emit_event(JNIEnv *env, jobject unused JFRC_UNUSED, jlong type_id, jlong ticks,
                                jlong reason)
{
    if (jfrc_vm_events_are_imported && jfrc_event_settings(type_id) && !jfrc_periodic_is_ours(type_id))
        return jfrc_hotspot_recorder.emit_event(env, NULL, type_id, jfrc_merge_time(env, ticks), reason);
    return jfrc_periodic_emit(env, type_id, (uint64_t)ticks);
}

void JNICALL jfrc_emit_old_object_samples(JNIEnv *env, jobject unused JFRC_UNUSED, jlong cutoff_ticks,
                                          jboolean emit_all, jboolean is_depth_first)
{
    if (jfrc_vm_events_are_imported) {
        jfrc_merge_pause();             /* during a rotation, this would freeze the VM */
        if (!jfrc_vm_exit_is_halting()) /* and so it would as JDK 11 emits them by itself */
            jfrc_hotspot_recorder.emit_old_objects(env, NULL, jfrc_merge_span(env, cutoff_ticks), emit_all,
                                                   is_depth_first);
        jfrc_merge_resume();
    } else if (jfrc_jvm(env)) {
        jfrc_leaks_emit(env, cutoff_ticks, emit_all);
    }
}

void JNICALL jfr_emit_old_object_samples(JNIEnv *env, jobject unused, jlong cutoff_ticks, jboolean emit_all)
{
    jfrc_emit_old_object_samples(env, unused, cutoff_ticks, emit_all, JNI_FALSE);
}
