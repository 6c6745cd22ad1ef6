/* The one way the library prints: a line on standard error, or a call of the application's function.
 * Thread-safe. */
#ifndef JFRC_OS_LOG_H
#define JFRC_OS_LOG_H

#include <stdbool.h>

#include "jfrcore_log.h"

/* The lowest level that is printed; JFRC_LOG_WARNING at first. */
enum jfrc_log_level jfrc_log_threshold(void);
void jfrc_log_set_threshold(enum jfrc_log_level level);

/* Control characters other than tab and newline are printed as escapes. Preserves errno. */
__attribute__((format(printf, 2, 3))) void jfrc_log(enum jfrc_log_level level, const char *format, ...);

/* As jfrc_set_log(). */
void jfrc_log_set_sink(jfrc_log_fn *log, void *context);

/* In a forked child, where the thread that is in the sink does not exist. */
void jfrc_log_forget_parent(void);

/*
 * Around a fork, after which the child would find taken what the sink has locked. It waits for a running
 * call, five seconds at most. Meanwhile our threads print to standard error, and leave waiting warnings
 * alone.
 */
void jfrc_log_pause(bool pauses);

/* For exit(), whose thread may hold what a running sink waits for: so this waits a second at most. */
void jfrc_log_end(void);

/*
 * A warning of two pieces of harmless text that are never freed. Signal-safe, which jfrc_log() is not. For
 * the application's function it waits until the next message, or jfrc_log_deliver().
 */
void jfrc_log_warning_safely(const char *first, const char *second);
void jfrc_log_deliver(void);

/* Any caller may hold one from now on, as a JVM's monitor. So none waits long for a full standard error. */
void jfrc_log_expect_unseen_locks(void);

/* A warning that cannot wait, so it goes to standard error, unless that stays full. Signal-safe. */
void jfrc_log_last_words(const char *first, const char *second);

enum {
    JFRC_LOG_PARTS = 6
};

/* To standard error, if the process still has one. One write keeps different threads' lines apart.
 * Signal-safe. */
void jfrc_log_print(const char *const texts[JFRC_LOG_PARTS]);

#endif
