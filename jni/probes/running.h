/* A call that is running while its class is retransformed keeps the old code, which is never compiled again.
 */
#ifndef JFRC_PROBES_RUNNING_H
#define JFRC_PROBES_RUNNING_H

#include <jni.h>
#include <stddef.h>

struct jfrc_running_calls {
    size_t count;
    char example[512]; /* an outermost one, as CLASS.METHOD */
};

/* Those in `classes` on platform threads, leaving out the JDK's own. Finds none if memory runs out. */
void jfrc_running_calls_find(JNIEnv *env, const jclass *classes, size_t class_count,
                             struct jfrc_running_calls *calls);

#endif
