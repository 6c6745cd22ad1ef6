#ifndef JFRC_NATIVES_LOGGING_H
#define JFRC_NATIVES_LOGGING_H

#include <jni.h>

#include "jfr/log.h"

/* Sets our log's level, and sends the front end's messages there even if the VM has -Xlog for them. */
void jfrc_logging_take_over(enum jfrc_log_level level);

/* Logs `what`, then the exception and its causes, as an error. */
void jfrc_log_exception(JNIEnv *env, const char *what, jthrowable exception);

#endif
