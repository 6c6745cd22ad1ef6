/* Each thread's last error, which jvm_get_last_error() gives. In the JVM it is what a client is told. */
#ifndef JFRC_ATTACH_ERROR_H
#define JFRC_ATTACH_ERROR_H

#include <stdbool.h>

/* An argument may be the last error itself. Preserves errno. */
__attribute__((format(printf, 1, 2))) void jfrc_attach_set_error(const char *format, ...);
void jfrc_attach_clear_error(void);

#define jfrc_attach_fail(...) (jfrc_attach_set_error(__VA_ARGS__), false)

#endif
