#ifndef JFRC_NATIVES_LOGGING_H
#define JFRC_NATIVES_LOGGING_H

#include <jni.h>

/* Sends the front end's messages to our log, even if the VM has -Xlog for them. */
void jfrc_logging_take_over(void);

/* Logs `what`, then the exception and its causes, as an error. */
void jfrc_log_exception(JNIEnv *env, const char *what, jthrowable exception);

/* The native of JDK 8, which has one level for all tags. */
jboolean JNICALL jfrc_should_log(JNIEnv *env, jclass receiver, jint level);

#endif
