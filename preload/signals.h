/* The calls that change a signal's handler or mask, and our handler for the signals that end a process. */
#ifndef JFRC_PRELOAD_SIGNALS_H
#define JFRC_PRELOAD_SIGNALS_H

/* Puts our handlers in place, once the process is recorded. */
__attribute__((visibility("hidden"))) void watch_signals(void);

/* Before exec(), which would end another thread that is handling one, and so lose that signal. */
__attribute__((visibility("hidden"))) void unwatch_signals(void);

#endif
