/*
 * Walks the calling thread's Java stack in HotSpot's own memory, on x86-64 and AArch64.
 *
 * The caller is in a native method or a JVMTI callback. That makes it safe without a safepoint: its frames
 * stay where they are, and nothing that they refer to can be freed. Another thread may only mark one for
 * deoptimisation, and saves the old return address before it changes it.
 *
 * Whatever the walker does not recognise makes it fail, and the caller asks JVMTI.
 */
#ifndef JFRC_JNI_HOTSPOT_FRAMES_H
#define JFRC_JNI_HOTSPOT_FRAMES_H

#include "jni/jdk/frames.h"
#include "jni/jdk/jvm.h"

enum {
    JFRC_WORDS_PER_FRAME = 2, /* at most */
    JFRC_WALK_FAILED = -1,
    JFRC_WALK_NEEDS_IDS = -2, /* a method has no jmethodID yet; asking JVMTI for the stack makes them */
};

/*
 * Identifies the top `max_frames` physical frames, without decoding them: equal words mean equal
 * stacks. Compiled code goes by its compile id, so the words die with it. Returns their count.
 */
ptrdiff_t jfrc_hotspot_fingerprint(JNIEnv *env, uint64_t *words, size_t max_frames);

/*
 * The top `max_frames` frames, inlined ones included. Returns their count. Only with `may_call_java`, as for
 * a fingerprint, does it read those that a virtual thread has on the heap (frozen.h).
 */
ptrdiff_t jfrc_hotspot_decode(JNIEnv *env, struct jfrc_java_frame *frames, size_t max_frames,
                              bool may_call_java);

/* Does the VM leave this method out of stack traces? Its class must be held. Works on Zero too. */
bool jfrc_hotspot_method_is_hidden(const struct jfrc_jvm *jvm, jmethodID method);

/* For the `version` of a frame that JVMTI has found. NULL on another VM. */
const void *jfrc_hotspot_method_version(jmethodID method);

#endif
