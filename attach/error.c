#include "attach/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "jvm_dtrace.h"

enum {
    MAX_ERROR_BYTES = 1024
};

static _Thread_local char last_error[MAX_ERROR_BYTES];

void jfrc_attach_set_error(const char *format, ...)
{
    int saved_errno = errno;
    char text[MAX_ERROR_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(last_error, text, strlen(text) + 1);
    errno = saved_errno;
}

void jfrc_attach_clear_error(void)
{
    last_error[0] = '\0';
}

const char *jvm_get_last_error(void)
{
    return last_error[0] ? last_error : NULL;
}
