/* The one way the library prints: a line on standard error. Thread-safe. */
#ifndef JFRC_LOG_H
#define JFRC_LOG_H

/* The numbers are those of jdk.jfr. */
enum jfrc_log_level {
    JFRC_LOG_TRACE = 1,
    JFRC_LOG_DEBUG = 2,
    JFRC_LOG_INFO = 3,
    JFRC_LOG_WARNING = 4,
    JFRC_LOG_ERROR = 5,
    JFRC_LOG_OFF = 6,
};

/* The lowest level that is printed; JFRC_LOG_WARNING at first. */
enum jfrc_log_level jfrc_log_threshold(void);
void jfrc_log_set_threshold(enum jfrc_log_level level);

/* Control characters other than tab and newline are printed as escapes. Preserves errno. */
__attribute__((format(printf, 2, 3))) void jfrc_log(enum jfrc_log_level level, const char *format, ...);

/* The same for two pieces of text that are known to be harmless. Signal-safe, which jfrc_log() is not. */
void jfrc_log_warning_safely(const char *first, const char *second);

#endif
