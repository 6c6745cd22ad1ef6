/* What is said of one call or event: lines on standard error, and an event in the recording. */
#ifndef JFRC_TRACE_REPORT_H
#define JFRC_TRACE_REPORT_H

#include "jni/trace/call.h"

/*
 * Call these around the function or the callback, with the same thread. They preserve errno. An event that
 * has no callback is not `delivered`, and an event's `error` is JVMTI_ERROR_NONE.
 */
void jfrc_trace_report_begin(struct jfrc_trace_report *report, bool delivered);
void jfrc_trace_report_end(struct jfrc_trace_report *report, jvmtiError error);

#endif
