/* The calling thread's Java stack as a constant. */
#ifndef JFRC_STACKS_STACKS_H
#define JFRC_STACKS_STACKS_H

#include "jfr/runtime/options.h"
#include "jni/jdk/frames.h"
#include "jni/jdk/jvm.h"
#include "os/code_range.h"

enum {
    JFRC_MAX_STACK_DEPTH = 2048
};

void jfrc_stacks_set_walker(enum jfrc_stack_walker walker);

/* Moved into the range from 1 to JFRC_MAX_STACK_DEPTH. */
void jfrc_stacks_set_depth(int frames);
size_t jfrc_stacks_depth(void);

/* As a class is redefined: cached frames have the old code's lines, and its methods' addresses may be reused.
 */
void jfrc_stacks_forget(void);

/* Finds out how this VM's stacks can be walked, which runs Java code. jfrc_stack_ref() does it if need be. */
void jfrc_stacks_prepare(const struct jfrc_jvm *jvm, JNIEnv *env);

/* After that: Zero's own library, where each Java call has native frames too. Empty on other VMs. */
struct jfrc_code_range jfrc_stacks_interpreter(void);

/* Are they read from HotSpot's memory, and not through JVMTI? */
bool jfrc_stacks_are_fast(void);

struct jfrc_java_frame jfrc_stacks_frame_of(jvmtiFrameInfo frame);

/* Leaves out the top `skip` frames and those of the filter. 0 if it has none at all. Call inside an open
 * event. */
jfrc_ref jfrc_stack_ref(const struct jfrc_jvm *jvm, JNIEnv *env, size_t skip, int64_t filter_id);

#endif
