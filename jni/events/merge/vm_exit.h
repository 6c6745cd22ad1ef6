/*
 * Tells that the VM is about to end. If HotSpot's recorder is still running then, it finishes its chunk by
 * itself, and a rotation after that is a fatal error.
 */
#ifndef JFRC_JNI_EVENTS_MERGE_VM_EXIT_H
#define JFRC_JNI_EVENTS_MERGE_VM_EXIT_H

#include <jni.h>
#include <stdbool.h>

/* Call from one of the front end's natives. `before_halt` runs on the thread that ends the VM from Java. */
void jfrc_vm_exit_watch(JNIEnv *env, void (*before_halt)(void));

/* True from the application's shutdown hooks on, and from a halt. Needs no room in the heap. */
bool jfrc_vm_exit_has_begun(JNIEnv *env);

/* Only from a halt, and before `before_halt`. */
bool jfrc_vm_exit_is_halting(void);

#endif
