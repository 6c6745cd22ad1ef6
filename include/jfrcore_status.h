/* What every public header of libjfrcore shares: the result of a call that can fail. */
#ifndef JFRCORE_STATUS_H
#define JFRCORE_STATUS_H

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__GNUC__)
#define JFRC_API __attribute__((visibility("default")))
#else
#define JFRC_API
#endif

/* Values are never renumbered; new ones go at the end. */
enum jfrc_status {
    JFRC_OK = 0,
    JFRC_ERROR_ARGUMENT = 1,    /* the caller passed a value that the call does not accept */
    JFRC_ERROR_STATE = 2,       /* the call is not valid at this moment */
    JFRC_ERROR_MEMORY = 3,      /* an allocation failed */
    JFRC_ERROR_IO = 4,          /* a system call failed */
    JFRC_ERROR_FORMAT = 5,      /* the input is not what it claims to be */
    JFRC_ERROR_TRUNCATED = 6,   /* the input ends too early */
    JFRC_ERROR_LIMIT = 7,       /* the input is past a documented limit */
    JFRC_ERROR_UNSUPPORTED = 8, /* a version or feature that this build does not handle */
    JFRC_ERROR_BUSY = 9,        /* a signal handler has interrupted the library */
};

/* A short, static description of `status`. Safe on any thread and in a signal handler. */
JFRC_API const char *jfrc_status_text(enum jfrc_status status);

#ifdef __cplusplus
}
#endif

#endif
