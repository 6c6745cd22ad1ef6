/* Tells a box which signal has ended a process that has no handlers of its own. */
#ifndef JFRC_BLACKBOX_FATAL_SIGNALS_H
#define JFRC_BLACKBOX_FATAL_SIGNALS_H

/* Takes the signals of faults and of abort() that nobody has taken. The process still dies of them. */
void jfrc_watch_fatal_signals(void);

#endif
