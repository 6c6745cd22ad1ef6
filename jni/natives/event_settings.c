/* The natives that change the settings of the VM's event types, and of those from C. */
#include <string.h>

#include "jfr/emit/vm_event.h"
#include "jfr/runtime/types.h"
#include "jfr_jni.h"
#include "jni/events/events.h"
#include "jni/events/merge/merge.h"
#include "jni/events/source/worker.h"
#include "jni/events/threads/mixed_profile.h"
#include "jni/hotspot/recorder.h"

static const struct jfrc_hotspot_recorder *const hotspot = &jfrc_hotspot_recorder;

/* Is it a type whose settings HotSpot's recorder must hear? */
static bool is_passed_on(jlong type_id)
{
    return jfrc_event_settings(type_id) && jfrc_merge_is_wanted();
}

static bool is_named(jlong type_id, const char *name)
{
    return jfrc_vm_type_name(type_id) && strcmp(jfrc_vm_type_name(type_id), name) == 0;
}

/* One that C code has declared, which the front end takes for the VM's (c_events.c). */
static struct jfrc_event_type *find_c_type(jlong type_id)
{
    return type_id >= JFRC_FIRST_JAVA_TYPE_ID ? jfrc_types_find((uint64_t)type_id) : NULL;
}

void JNICALL jfr_set_sample_threads(JNIEnv *env, jobject unused JFRC_UNUSED, jboolean sample)
{
    if (jfrc_merge_is_wanted() && hotspot->set_sample_threads)
        hotspot->set_sample_threads(env, NULL, sample);
    jfrc_may_sample_threads = sample;
    jfrc_worker_wake_soon();
}

void JNICALL jfr_set_enabled(JNIEnv *env, jobject unused JFRC_UNUSED, jlong type_id, jboolean enabled)
{
    enabled = enabled && !jfrc_mixed_profile_writes(type_id);
    if (is_passed_on(type_id) && (!jfrc_vm_type_name(type_id) || is_named(type_id, "jdk.OldObjectSample"))) {
        jfrc_merge_pause(); /* this may start or stop the search for leaks */
        hotspot->set_enabled(env, NULL, type_id, enabled);
        jfrc_merge_resume();
    } else if (is_passed_on(type_id) && !is_named(type_id, "jdk.DataLoss")) { /* which is always on */
        hotspot->set_enabled(env, NULL, type_id, enabled);
    }
    struct jfrc_event_type *c_type = find_c_type(type_id);
    if (c_type)
        c_type->is_on = enabled;
    else if (jfrc_event_settings(type_id) &&
             atomic_exchange(&jfrc_event_settings(type_id)->enabled, enabled) != enabled)
        jfrc_events_follow_settings(env);
}

void JNICALL jfr_set_stacktrace_enabled(JNIEnv *env, jobject unused JFRC_UNUSED, jlong type_id,
                                        jboolean enabled)
{
    if (is_passed_on(type_id))
        hotspot->set_stack_trace(env, NULL, type_id, enabled);
    struct jfrc_event_type *c_type = find_c_type(type_id);
    if (c_type)
        c_type->has_stack_trace = enabled;
    else if (jfrc_event_settings(type_id))
        jfrc_event_settings(type_id)->has_stack_trace = enabled;
}

jboolean JNICALL jfr_set_threshold(JNIEnv *env, jobject unused JFRC_UNUSED, jlong type_id, jlong ticks)
{
    struct jfrc_event_settings *settings = jfrc_event_settings(type_id);
    struct jfrc_event_type *c_type = find_c_type(type_id);
    if (c_type)
        c_type->threshold_ticks = ticks < 0 ? 0 : (uint64_t)ticks;
    else if (settings)
        settings->threshold_ticks = ticks;
    if (is_passed_on(type_id))
        hotspot->set_threshold(env, NULL, type_id, jfrc_merge_span(env, ticks));
    return settings || c_type;
}

jboolean JNICALL jfr_set_cutoff(JNIEnv *env, jobject unused JFRC_UNUSED, jlong type_id, jlong ticks)
{
    struct jfrc_event_settings *settings = jfrc_event_settings(type_id);
    if (settings)
        settings->cutoff_ticks = ticks;
    if (is_passed_on(type_id) && hotspot->set_cutoff)
        hotspot->set_cutoff(env, NULL, type_id, jfrc_merge_span(env, ticks));
    return settings != NULL;
}

/* It is a cutoff for one type, and a level for the others. */
void JNICALL jfr_set_miscellaneous(JNIEnv *env, jclass unused JFRC_UNUSED, jlong type_id, jlong value)
{
    if (jfrc_event_settings(type_id))
        jfrc_event_settings(type_id)->cutoff_ticks = value;
    if (is_passed_on(type_id) && hotspot->set_miscellaneous)
        hotspot->set_miscellaneous(env, NULL, type_id,
                                   is_named(type_id, "jdk.OldObjectSample") ? jfrc_merge_span(env, value)
                                                                            : value);
}

jboolean JNICALL jfr_set_throttle(JNIEnv *env, jobject unused JFRC_UNUSED, jlong type_id, jlong samples,
                                  jlong period_ms)
{
    struct jfrc_event_settings *settings = jfrc_event_settings(type_id);
    if (settings) {
        settings->throttle_samples = samples;
        settings->throttle_period_ms = period_ms;
    }
    if (is_passed_on(type_id) && hotspot->set_throttle)
        hotspot->set_throttle(env, NULL, type_id, samples, period_ms);
    return settings != NULL;
}

void JNICALL jfr_set_method_sampling_interval(JNIEnv *env, jobject unused JFRC_UNUSED, jlong type_id,
                                              jlong interval_ms)
{
    interval_ms = jfrc_mixed_profile_writes(type_id) ? 0 : interval_ms;
    if (jfrc_event_settings(type_id))
        jfrc_event_settings(type_id)->sampling_interval_ms = interval_ms;
    if (is_passed_on(type_id))
        hotspot->set_sampling_period(env, NULL, type_id, interval_ms);
    jfrc_events_follow_settings(env);
    jfrc_worker_wake_soon();
}
