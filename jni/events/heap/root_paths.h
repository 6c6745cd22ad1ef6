/* Finds what keeps objects alive, by walks of the heap during which the application stands still. A path from
a thread's stack is taken only if there is no other: it would name who uses a leak, and not who keeps it. */
#ifndef JFRC_JNI_EVENTS_HEAP_ROOT_PATHS_H
#define JFRC_JNI_EVENTS_HEAP_ROOT_PATHS_H

#include <jni.h>

#include "jfr/constants/value.h"

struct jfrc_root_paths;

/* Stops when it has reached them all, at the deadline, or at its limit of memory. NULL on failure. */
struct jfrc_root_paths *jfrc_root_paths_find(JNIEnv *env, const jweak *objects, size_t count,
                                             uint64_t deadline_ticks);
void jfrc_root_paths_destroy(JNIEnv *env, struct jfrc_root_paths *paths);

struct jfrc_old_object {
    jfrc_ref object, root;
    int64_t array_length; /* JFRC_UNKNOWN if it is no array */
};

/* `object`, which was at `index`, with its path if `paths` is not NULL and has one. Call inside an open
 * event. */
struct jfrc_old_object jfrc_root_paths_describe(JNIEnv *env, const struct jfrc_root_paths *paths,
                                                size_t index, jobject object);

#endif
