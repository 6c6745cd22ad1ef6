/*
 * The frames that the calling virtual thread has on the heap.
 *
 * When it has blocked, HotSpot brings back only its top few, and has the last of them return to a stub that
 * brings more. The others stay in a list of StackChunk objects. Nothing changes their links and return
 * addresses while the thread runs, but the collector may move them, so they are read as copies.
 */
#ifndef JFRC_JNI_HOTSPOT_FROZEN_H
#define JFRC_JNI_HOTSPOT_FROZEN_H

#include "jni/hotspot/walk.h"

enum {
    JFRC_FROZEN_WINDOW_WORDS = 512
};

/* Places are in words from the start of a chunk's stack. */
struct jfrc_frozen_walk {
    JNIEnv *env;
    jobject chunk; /* NULL after the last */
    ptrdiff_t sp, unextended_sp, bottom, size;
    ptrdiff_t window_start, window_end;
    const char *window[JFRC_FROZEN_WINDOW_WORDS];
};

/* Until a virtual thread has called this, no walk begins. Any sooner, it would start the scheduler of those.
 */
void jfrc_frozen_prepare(JNIEnv *env);
bool jfrc_frozen_is_prepared(void);

/*
 * For a walk that found no frame at `pc`. True if that is the stub, and the chunks can be read; then end with
 * jfrc_frozen_end(). A step calls a native method through JNI.
 */
bool jfrc_frozen_begin(struct jfrc_frozen_walk *walk, JNIEnv *env, const char *pc);
enum jfrc_step jfrc_frozen_next(struct jfrc_frozen_walk *walk, struct jfrc_physical_frame *frame);
void jfrc_frozen_end(struct jfrc_frozen_walk *walk);

#endif
