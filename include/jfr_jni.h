/*
 * The natives of jdk.jfr.internal.JVM, as libjfrcore implements them.
 *
 * Any thread that is attached to the JVM may call any of them, with or without the agent, before
 * jfr_create_jfr() and after jfr_destroy_jfr(). None is signal-safe. The second parameter, the
 * receiver or the class, is never used and may be NULL. Results that are objects are local references.
 */
#ifndef JFR_JNI_H
#define JFR_JNI_H

#include <jni.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Binds the natives that the class declares, by name and descriptor. Others are left as they are. */
JNIEXPORT void JNICALL jfr_register_natives(JNIEnv *, jclass);

/* ---- State ---- */

/* Was the recorder asked for, by the option `start` or by jfr_create_jfr()? */
JNIEXPORT jboolean JNICALL jfr_is_enabled(void);
/* Was it switched off with -XX:-FlightRecorder? */
JNIEXPORT jboolean JNICALL jfr_is_disabled(void);
/* Is it recording? */
JNIEXPORT jboolean JNICALL jfr_is_started(void);
JNIEXPORT jboolean JNICALL jfr_is_available(JNIEnv *, jclass);
JNIEXPORT jboolean JNICALL jfr_is_recording(JNIEnv *, jobject);

/* ---- Life cycle ---- */

/* Repeatable. Throws IllegalStateException on failure, which `simulate_failure` asks for. */
JNIEXPORT jboolean JNICALL jfr_create_jfr(JNIEnv *, jobject, jboolean simulate_failure);
JNIEXPORT jboolean JNICALL jfr_destroy_jfr(JNIEnv *, jobject);
JNIEXPORT void JNICALL jfr_begin_recording(JNIEnv *, jobject);
JNIEXPORT void JNICALL jfr_end_recording(JNIEnv *, jobject);
/* Chooses the next chunk's file, or memory for NULL. Completes the open chunk before it returns. */
JNIEXPORT void JNICALL jfr_set_output(JNIEnv *, jobject, jstring path);
JNIEXPORT void JNICALL jfr_flush(JNIEnv *, jobject);
JNIEXPORT void JNICALL jfr_mark_chunk_final(JNIEnv *, jobject);
JNIEXPORT jboolean JNICALL jfr_should_rotate_disk(JNIEnv *, jobject);
JNIEXPORT jlong JNICALL jfr_chunk_start_nanos(JNIEnv *, jobject);
JNIEXPORT void JNICALL jfr_store_metadata_descriptor(JNIEnv *, jobject, jbyteArray descriptor);
JNIEXPORT void JNICALL jfr_emit_data_loss(JNIEnv *, jclass, jlong bytes);
/* Logs the message. The process carries on. */
JNIEXPORT void JNICALL jfr_abort(JNIEnv *, jobject, jstring message);

/* ---- Time and the host ---- */

JNIEXPORT jlong JNICALL jfr_elapsed_counter(JNIEnv *, jobject);
JNIEXPORT jlong JNICALL jfr_elapsed_frequency(JNIEnv *, jobject);
/* Ticks per nanosecond. */
JNIEXPORT jdouble JNICALL jfr_time_conv_factor(JNIEnv *, jobject);
JNIEXPORT jlong JNICALL jfr_nanos_now(JNIEnv *, jclass);
JNIEXPORT jstring JNICALL jfr_get_pid(JNIEnv *, jobject);
JNIEXPORT jlong JNICALL jfr_host_total_memory(JNIEnv *, jobject);
JNIEXPORT jlong JNICALL jfr_host_total_swap_memory(JNIEnv *, jclass);
JNIEXPORT jboolean JNICALL jfr_is_containerized(JNIEnv *, jobject);
JNIEXPORT jboolean JNICALL jfr_is_product(JNIEnv *, jclass);

/* ---- Writing events ---- */

/* This thread's writer, or NULL before jfr_new_event_writer(). */
JNIEXPORT jobject JNICALL jfr_get_event_writer(JNIEnv *, jclass);
JNIEXPORT jobject JNICALL jfr_new_event_writer(JNIEnv *, jclass);
/* Makes room, or clears the writer's `valid`. True asks for another call when the event has ended. */
JNIEXPORT jboolean JNICALL jfr_event_writer_flush(JNIEnv *, jclass, jobject writer, jint used,
                                                  jint requested);
/* JDK 21 and later: publishes the event that ends at `position`. */
JNIEXPORT jlong JNICALL jfr_commit(JNIEnv *, jclass, jlong position);
JNIEXPORT void JNICALL jfr_exclude_thread(JNIEnv *, jobject, jobject thread);
JNIEXPORT void JNICALL jfr_include_thread(JNIEnv *, jobject, jobject thread);
JNIEXPORT jboolean JNICALL jfr_is_thread_excluded(JNIEnv *, jobject, jobject thread);

/* ---- Keys into the constant pools; 0 is null. A key is for the event being written. ---- */

JNIEXPORT jlong JNICALL jfr_class_id(JNIEnv *, jclass, jclass of);
JNIEXPORT jlong JNICALL jfr_id_for_thread(JNIEnv *, jobject, jobject thread);
/* The calling native's own frame is the first of those skipped. */
JNIEXPORT jlong JNICALL jfr_stacktrace_id(JNIEnv *, jobject, jint skip);
JNIEXPORT jlong JNICALL jfr_filtered_stacktrace_id(JNIEnv *, jclass, jint skip, jlong filter_id);
/* Parallel arrays of internal class names and method names; null matches all. -1 on failure. */
JNIEXPORT jlong JNICALL jfr_register_stack_filter(JNIEnv *, jclass, jobjectArray classes,
                                                  jobjectArray methods);
JNIEXPORT void JNICALL jfr_unregister_stack_filter(JNIEnv *, jclass, jlong filter_id);
JNIEXPORT jboolean JNICALL jfr_define_string_constant(JNIEnv *, jclass, jlong key, jstring text);
/* JDK 11.0.1's form of it. Returns the current epoch; the caller must not use the key if that differs. */
JNIEXPORT jboolean JNICALL jfr_add_string_constant(JNIEnv *, jclass, jboolean epoch, jlong key, jstring text);
/* The address of a byte, 0 or 1, that flips at each chunk boundary. */
JNIEXPORT jlong JNICALL jfr_get_epoch_address(JNIEnv *, jobject);

/* ---- Event classes ---- */

JNIEXPORT jlong JNICALL jfr_type_id(JNIEnv *, jobject, jclass of);
/* For the twelve built-in types; -1 for any other name. */
JNIEXPORT jlong JNICALL jfr_type_id_by_name(JNIEnv *, jobject, jstring name);
/* A java.util.List of the event classes that were registered and are still loaded. */
JNIEXPORT jobject JNICALL jfr_get_all_event_classes(JNIEnv *, jobject);
JNIEXPORT jlong JNICALL jfr_get_unloaded_event_classes_count(JNIEnv *, jobject);
/* The class's EventHandler or, from JDK 21, its EventConfiguration. */
JNIEXPORT jobject JNICALL jfr_get_handler(JNIEnv *, jobject, jclass event_class);
JNIEXPORT jboolean JNICALL jfr_set_handler(JNIEnv *, jobject, jclass event_class, jobject handler);
JNIEXPORT jboolean JNICALL jfr_is_class_excluded(JNIEnv *, jobject, jclass event_class);
JNIEXPORT jboolean JNICALL jfr_is_class_instrumented(JNIEnv *, jobject, jclass event_class);
/* Throws RuntimeException if the VM refuses. */
JNIEXPORT void JNICALL jfr_retransform_classes(JNIEnv *, jobject, jobjectArray classes);
JNIEXPORT jboolean JNICALL jfr_allow_event_retransforms(JNIEnv *, jobject);
/* Changes nothing that can be seen: an event class is instrumented when it is first enabled. */
JNIEXPORT void JNICALL jfr_set_force_instrumentation(JNIEnv *, jobject, jboolean force);

/* ---- Sizes and places ---- */

JNIEXPORT void JNICALL jfr_set_file_notification(JNIEnv *, jobject, jlong chunk_bytes);
JNIEXPORT void JNICALL jfr_set_global_buffer_count(JNIEnv *, jobject, jlong count);
JNIEXPORT void JNICALL jfr_set_global_buffer_size(JNIEnv *, jobject, jlong bytes);
JNIEXPORT void JNICALL jfr_set_thread_buffer_size(JNIEnv *, jobject, jlong bytes);
JNIEXPORT void JNICALL jfr_set_memory_size(JNIEnv *, jobject, jlong bytes);
JNIEXPORT void JNICALL jfr_set_stack_depth(JNIEnv *, jobject, jint frames);
JNIEXPORT void JNICALL jfr_set_repository_location(JNIEnv *, jobject, jstring directory);
JNIEXPORT void JNICALL jfr_set_dump_path(JNIEnv *, jobject, jstring directory);
JNIEXPORT jstring JNICALL jfr_get_dump_path(JNIEnv *, jobject);
/* Integers are always compressed. */
JNIEXPORT void JNICALL jfr_set_compressed_integers(JNIEnv *, jobject, jboolean compressed);

/* ---- The VM's own events. docs/vm-events.md says which are recorded. ---- */

JNIEXPORT void JNICALL jfr_set_enabled(JNIEnv *, jobject, jlong type_id, jboolean enabled);
JNIEXPORT void JNICALL jfr_set_stacktrace_enabled(JNIEnv *, jobject, jlong type_id, jboolean enabled);
/* These three return false for an id that is not that of a VM event. */
JNIEXPORT jboolean JNICALL jfr_set_threshold(JNIEnv *, jobject, jlong type_id, jlong ticks);
JNIEXPORT jboolean JNICALL jfr_set_cutoff(JNIEnv *, jobject, jlong type_id, jlong ticks);
JNIEXPORT jboolean JNICALL jfr_set_throttle(JNIEnv *, jobject, jlong type_id, jlong samples, jlong period_ms);
JNIEXPORT void JNICALL jfr_set_miscellaneous(JNIEnv *, jclass, jlong type_id, jlong value);
JNIEXPORT void JNICALL jfr_set_method_sampling_interval(JNIEnv *, jobject, jlong type_id, jlong interval_ms);
JNIEXPORT void JNICALL jfr_set_sample_threads(JNIEnv *, jobject, jboolean sample);
/* Returns whether an event was written. */
JNIEXPORT jboolean JNICALL jfr_emit_event(JNIEnv *, jobject, jlong type_id, jlong ticks, jlong reason);
JNIEXPORT void JNICALL jfr_emit_old_object_samples(JNIEnv *, jobject, jlong cutoff_ticks, jboolean emit_all);

/* ---- JDK 25's CPU-time sampler and method tracer: not supported, and asking for them logs that. ---- */

JNIEXPORT void JNICALL jfr_set_cpu_rate(JNIEnv *, jclass, jdouble events_per_second);
JNIEXPORT void JNICALL jfr_set_cpu_period(JNIEnv *, jclass, jlong period_ns);
JNIEXPORT jlongArray JNICALL jfr_set_method_trace_filters(JNIEnv *, jclass, jobjectArray classes,
                                                          jobjectArray methods, jobjectArray annotations,
                                                          jintArray modes);
JNIEXPORT jlongArray JNICALL jfr_drain_stale_method_tracer_ids(JNIEnv *, jclass);

/* ---- The front end's log ---- */

JNIEXPORT void JNICALL jfr_subscribe_log_level(JNIEnv *, jobject, jobject log_tag, jint tag_id);
JNIEXPORT void JNICALL jfr_log(JNIEnv *, jobject, jint tag_id, jint level, jstring message);
JNIEXPORT void JNICALL jfr_log_event(JNIEnv *, jclass, jint level, jobjectArray lines, jboolean is_system);
JNIEXPORT void JNICALL jfr_uncaught_exception(JNIEnv *, jobject, jobject thread, jthrowable exception);

#ifdef __cplusplus
}
#endif

#endif
