/*
 * Holds back the application's use of the recorder while one thread, the opener, starts a recording beside
 * it. The gate closes once at most. The opener may need a lock that a waiter holds, so every wait is bounded.
 */
#ifndef JFRC_RUNTIME_GATE_H
#define JFRC_RUNTIME_GATE_H

#include <stdbool.h>

/* Both on the opener. */
void jfrc_gate_close(void);
void jfrc_gate_open(void);

/* Signal-safe. */
bool jfrc_gate_is_closed(void);

bool jfrc_gate_is_opener(void);

/*
 * True when the gate is open, and at once on the opener. False, with a warning, if the opener has stood still
 * for five seconds or the wait has lasted a minute. Later calls then do not wait for the same cause.
 */
bool jfrc_gate_pass(void);

/* For a thread that holds nothing: waits for up to a minute. */
void jfrc_gate_outlast(void);

#endif
