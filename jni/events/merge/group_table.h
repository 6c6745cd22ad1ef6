/*
 * As a chunk ends, HotSpot 8 and 11 drop their table of thread groups, and make a new one when they next
 * describe a thread that has a group. They crash if they sample an old object before that, of a thread that
 * is being attached and has none yet. A thread that ends is described. So before the first one attaches in
 * each chunk, the worker runs a thread that does nothing.
 */
#ifndef JFRC_JNI_EVENTS_MERGE_GROUP_TABLE_H
#define JFRC_JNI_EVENTS_MERGE_GROUP_TABLE_H

#include <jni.h>
#include <stdbool.h>
#include <stdint.h>

/* After a chunk's end. Unless HotSpot still records, no table can be made, or is needed. */
void jfrc_group_table_note_chunk(bool is_recording);

bool jfrc_group_table_is_missing(void);

/* Has the worker make it. If that is not done in time, it counts as made. */
void jfrc_group_table_await(uint64_t deadline_ns);

/* For the worker. Says whether it was asked. */
bool jfrc_group_table_make_if_asked(JNIEnv *env);

#endif
