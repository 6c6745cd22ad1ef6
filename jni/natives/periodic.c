/* The natives with which the front end asks for the VM's events. */
#include "jni/events/periodic/periodic.h"
#include "jfr_jni.h"
#include "jni/events/heap/leaks.h"
#include "jni/natives/set_up.h"

jboolean JNICALL jfr_emit_event(JNIEnv *env, jobject unused JFRC_UNUSED, jlong type_id, jlong ticks,
                                jlong reason JFRC_UNUSED)
{
    return jfrc_periodic_emit(env, type_id, (uint64_t)ticks);
}

void JNICALL jfr_emit_old_object_samples(JNIEnv *env, jobject unused JFRC_UNUSED, jlong cutoff_ticks,
                                         jboolean emit_all)
{
    if (jfrc_jvm(env))
        jfrc_leaks_emit(env, cutoff_ticks, emit_all);
}
