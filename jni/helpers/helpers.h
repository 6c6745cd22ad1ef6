/* The Java classes that join the front end, and spare most events all JNI calls but the clock's. */
#ifndef JFRC_HELPERS_H
#define JFRC_HELPERS_H

#include <jni.h>
#include <stdbool.h>
#include <stdint.h>

#define JFRC_HELPER_CLASS "jdk/jfr/internal/JfrcoreNatives"
#define JFRC_ENCODER_CLASS "jdk/jfr/internal/JfrcoreEncoder"

/* Defines them in the boot loader and binds their natives. Once only. */
bool jfrc_helpers_define(JNIEnv *env);

/*
 * Lets virtual threads borrow their carriers' writers in Java. A key that it remembers is good while the
 * cache of threads is not cleared and `mark`, which is odd and only grows, stays the same.
 */
void jfrc_helpers_admit_guests(JNIEnv *env, const _Atomic uint64_t *mark);

/* On before any method is traced, and off once none is. Meanwhile the helpers call none that could be. */
void jfrc_helpers_note_tracing(JNIEnv *env, bool is_on);

/*
 * A thread's entry for the helper's table of writers, as a global reference. NULL if the helpers are
 * not defined or memory ran out; the other calls accept that and do nothing.
 */
jobject jfrc_helper_entry_create(JNIEnv *env, jobject thread, jobject writer);

/* Puts the entry in its slot, in place of any other. */
void jfrc_helper_entry_install(JNIEnv *env, jobject entry, uint64_t java_thread_id);

/* Empties its slot. If another thread had that, it installs its entry again. */
void jfrc_helper_entry_remove(JNIEnv *env, jobject entry, uint64_t java_thread_id);

/* Where Java publishes the thread's events, or NULL to have it call jfr_commit(). */
void jfrc_helper_entry_set_position(JNIEnv *env, jobject entry, const void *position_address);

/* Removes another thread's entry, which that thread installs again with its next event. */
void jfrc_helper_entry_evict(JNIEnv *env, uint64_t java_thread_id);

#endif
