/*
 * Attaching to a program that has called jfrc_listen(). It listens at an abstract address, which goes with
 * it. A connection is for one request and its answer, in the form of wire.h.
 */
#ifndef JFRC_ATTACH_NATIVE_H
#define JFRC_ATTACH_NATIVE_H

#include "attach/wire.h"
#include "jfr/runtime/options.h"

enum {
    JFRC_NATIVE_ADDRESS_BYTES = 32
};

/* Returns `address`. */
const char *jfrc_native_address(pid_t pid, char address[static JFRC_NATIVE_ADDRESS_BYTES]);

/* TYPE#SETTING=VALUE. The name is borrowed. */
struct jfrc_native_setting {
    const char *name;
    size_t name_bytes;
    enum {
        JFRC_SETTING_ENABLED,
        JFRC_SETTING_THRESHOLD,
        JFRC_SETTING_STACK_TRACE
    } kind;
    int64_t value;
};

struct jfrc_native_request {
    char *text; /* "start" and the arguments that are no settings, as the agent's options are written */
    struct jfrc_options options;
    size_t setting_count;
    struct jfrc_native_setting settings[JFRC_MAX_WORDS];
};

/* Both ends read it. Sets the thread's last error if it is wrong. Free it whatever the result. */
bool jfrc_native_request_read(struct jfrc_native_request *request, const char *command, size_t count,
                              const char *const *arguments);
void jfrc_native_request_free(struct jfrc_native_request *request);

/* The client's end. False if that process does not listen. Else `*output` is as of jfrc_attach_command(). */
bool jfrc_native_ask(pid_t pid, const char *command, size_t count, const char *const *arguments,
                     char **output);

#endif
