#include "jfr/log.h"

#include <errno.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "jfr/format/bytes.h"

static const char *const level_names[] = {
    [JFRC_LOG_TRACE] = "trace",     [JFRC_LOG_DEBUG] = "debug", [JFRC_LOG_INFO] = "info",
    [JFRC_LOG_WARNING] = "warning", [JFRC_LOG_ERROR] = "error",
};

static _Atomic enum jfrc_log_level threshold = JFRC_LOG_WARNING;

enum jfrc_log_level jfrc_log_threshold(void)
{
    return atomic_load(&threshold);
}

void jfrc_log_set_threshold(enum jfrc_log_level level)
{
    atomic_store(&threshold, level);
}

static void put_as_text(struct jfrc_bytes *line, const unsigned char *text)
{
    for (; *text; text++) {
        bool is_c1 = text[0] == 0xc2 && text[1] >= 0x80 && text[1] < 0xa0;
        text += is_c1;
        if (is_c1 || *text == 0x7f || (*text < ' ' && *text != '\n' && *text != '\t')) {
            char escape[sizeof "\\xff"];
            jfrc_bytes_put(line, escape, (size_t)snprintf(escape, sizeof escape, "\\x%02x", *text));
        } else {
            jfrc_bytes_put_byte(line, *text);
        }
    }
}

void jfrc_log(enum jfrc_log_level level, const char *format, ...)
{
    if (level < jfrc_log_threshold() || level >= JFRC_LOG_OFF)
        return;
    int saved_errno = errno;
    char *message;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&message, format, arguments);
    va_end(arguments);

    if (length >= 0) {
        char prefix[32];
        struct jfrc_bytes line = {0};
        jfrc_bytes_put(&line, prefix, (size_t)sprintf(prefix, "[jfrcore][%s] ", level_names[level]));
        put_as_text(&line, (const unsigned char *)message);
        jfrc_bytes_put_byte(&line, '\n');
        /* One write keeps the lines of different threads apart. */
        while (write(STDERR_FILENO, line.data, line.size) < 0 && errno == EINTR)
            continue;
        jfrc_bytes_free(&line);
        free(message);
    }
    errno = saved_errno;
}

void jfrc_log_warning_safely(const char *first, const char *second)
{
    const char *texts[] = {"[jfrcore][warning] ", first, second, "\n"};
    struct iovec parts[4];
    for (size_t i = 0; i < 4; i++)
        parts[i] = (struct iovec){(void *)(uintptr_t)texts[i], strlen(texts[i])};
    int saved_errno = errno;
    if (jfrc_log_threshold() <= JFRC_LOG_WARNING)
        (void)!writev(STDERR_FILENO, parts, 4);
    errno = saved_errno;
}
