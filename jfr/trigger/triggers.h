/*
 * Saves the time before an event that has lasted too long, into the black box's folder. The thread
 * jfrcore-trigger recovers the running process's own box for that, so it needs nothing of a front end.
 */
#ifndef JFRC_TRIGGER_TRIGGERS_H
#define JFRC_TRIGGER_TRIGGERS_H

#include "jfr/recorder/recorder.h"
#include "jfr/trigger/watch.h"

/* In place of any earlier ones. If there are any, the box must be open. Logs why it fails. */
enum jfrc_status jfrc_triggers_set(struct jfrc_recorder *recorder, const struct jfrc_triggers *triggers);

/* For the child of daemon(), which has a new recorder and a new box: sets the parent's again. */
void jfrc_triggers_resume(struct jfrc_recorder *recorder);

/* Some events are committed this long after they happen, and a window waits for them. */
void jfrc_triggers_set_lag(uint64_t ns);

/* Before chunks are given up: looks at all events so far, and saves what is due, on the calling thread. */
void jfrc_triggers_settle(bool ends_recording);

#endif
