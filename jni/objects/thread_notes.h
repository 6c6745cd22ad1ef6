/*
 * What one thread may learn of another: its OS id, and whether it has begun to end.
 *
 * They are in its object's tag, and not in JVMTI's thread-local storage. When a call for that names a thread
 * whose state is older than its object, JDK 21 gives it a second state, and crashes once it has ended
 * (JDK-8319935). So it is for native threads that attach under an allocation sampler, and for the main thread
 * after an agent's early events.
 */
#ifndef JFRC_OBJECTS_THREAD_NOTES_H
#define JFRC_OBJECTS_THREAD_NOTES_H

#include "jni/jdk/jvm.h"

/* For the calling platform thread, which is `self`. */
void jfrc_threads_note_os_id(const struct jfrc_jvm *jvm, jthread self);
void jfrc_threads_note_ending(const struct jfrc_jvm *jvm, jthread self);

/* 0 for a thread that is older than the agent, unless someone has told it since. */
uint32_t jfrc_thread_os_id(const struct jfrc_jvm *jvm, jthread thread);
void jfrc_threads_learn_os_id(const struct jfrc_jvm *jvm, jthread thread, uint32_t os_id);

bool jfrc_thread_is_alive(const struct jfrc_jvm *jvm, jthread thread);

/* Also true of a thread that is not alive. */
bool jfrc_thread_is_ending(const struct jfrc_jvm *jvm, jthread thread);

#endif
