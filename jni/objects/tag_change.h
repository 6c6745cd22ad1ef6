/*
 * Reads, changes and writes an object's JVMTI tag in one step, without a lock across any call into the VM.
 *
 * A debugger may suspend a thread in any such call, and an ending VM stops it there for good. So no thread
 * waits for another here. While anyone is changing a tag, its true value is in a record that they all share,
 * and each writes that out until it holds still. A plain GetTag() meanwhile may give an earlier value.
 */
#ifndef JFRC_OBJECTS_TAG_CHANGE_H
#define JFRC_OBJECTS_TAG_CHANGE_H

#include <jvmti.h>
#include <stdbool.h>

/* Returns the new value. All calls are under one lock, so it must not enter the VM. */
typedef jlong jfrc_tag_change_fn(jlong tag, void *context);

/* False if the VM is going down or out of memory. An exception may be pending, and stays so. */
bool jfrc_tag_change(jvmtiEnv *jvmti, JNIEnv *env, jobject object, jfrc_tag_change_fn *change, void *context);

#endif
