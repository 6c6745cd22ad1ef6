#include "attach/native.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "attach/error.h"
#include "attach/hotspot.h"
#include "os/file.h"
#include "os/macros.h"

const char *jfrc_native_address(pid_t pid, char address[static JFRC_NATIVE_ADDRESS_BYTES])
{
    snprintf(address, JFRC_NATIVE_ADDRESS_BYTES, "@jfrcore-%d", (int)pid);
    return address;
}

/* Is the key at the start of `argument` in the list, where each has a space on either side? */
static bool is_among(const char *argument, const char *keys)
{
    char key[32];
    int length = snprintf(key, sizeof key, " %.*s ", (int)strcspn(argument, "= "), argument);
    return length < (int)sizeof key && argument[length - 2] == '=' && strstr(keys, key);
}

static bool read_setting(struct jfrc_native_setting *setting, const char *argument)
{
    static const char *const names[] = {" enabled ", " threshold ", " stackTrace "};
    const char *key = strchr(argument, '#') + 1;
    *setting = (struct jfrc_native_setting){.name = argument, .name_bytes = (size_t)(key - 1 - argument)};
    while (setting->kind < JFRC_COUNT(names) && !is_among(key, names[setting->kind]))
        setting->kind++;
    if (setting->kind == JFRC_COUNT(names))
        return jfrc_attach_fail("'%s' is not TYPE#enabled=, #threshold= or #stackTrace= and a value",
                                argument);
    bool is_time = setting->kind == JFRC_SETTING_THRESHOLD;
    return (is_time ? jfrc_options_read_time : jfrc_options_read_flag)(strchr(key, '=') + 1,
                                                                       &setting->value) ||
           jfrc_attach_fail("'%s' needs %s", argument, is_time ? "a time, such as 20ms" : "true or false");
}

static bool read_arguments(struct jfrc_native_request *request, FILE *text, const char *command, size_t count,
                           const char *const *arguments)
{
    bool starts = strcmp(command, "start") == 0,
         writes = strcmp(command, "dump") == 0 || strcmp(command, "stop") == 0;
    const char *keys = starts   ? " filename disk delay duration maxage maxsize cpu wall "
                       : writes ? " filename "
                                : "";
    if (!starts && !writes && strcmp(command, "check") != 0)
        return jfrc_attach_fail("a program with no JVM has no command '%s'", command);
    if (count == 0 && strcmp(command, "dump") == 0)
        return jfrc_attach_fail("dump needs filename=FILE");
    fputs("start", text);
    for (size_t i = 0; i < count; i++) {
        const char *argument = arguments[i];
        int key_bytes = (int)strcspn(argument, "=");
        if (starts && memchr(argument, '#', (size_t)key_bytes)) {
            if (!read_setting(&request->settings[request->setting_count++], argument))
                return false;
        } else if (!is_among(argument, keys) || strchr(argument, '"')) {
            return jfrc_attach_fail("for a program with no JVM, %s does not take '%s'. Its keys are:%s",
                                    command, argument, keys[0] ? keys : " none");
        } else {
            fprintf(text, ",%.*s=\"%s\"", key_bytes, argument, argument + key_bytes + 1);
        }
    }
    return true;
}

bool jfrc_native_request_read(struct jfrc_native_request *request, const char *command, size_t count,
                              const char *const *arguments)
{
    *request = (struct jfrc_native_request){0};
    FILE *text = open_memstream(&request->text, &(size_t){0});
    if (!text)
        return jfrc_attach_fail("out of memory");
    bool is_read = read_arguments(request, text, command, count, arguments);
    if (fclose(text) != 0)
        return jfrc_attach_fail("out of memory");
    return is_read && (jfrc_options_parse(request->text, 0, ~0U, &request->options) ||
                       jfrc_attach_fail("an option has a wrong value"));
}

void jfrc_native_request_free(struct jfrc_native_request *request)
{
    jfrc_options_free(&request->options);
    free(request->text);
}

static char *converse(int socket, pid_t pid, const char *command, size_t count, const char *const *arguments)
{
    struct jfrc_message answer = {0};
    char *output = NULL;
    /* A refusal may come before the request has gone. */
    bool is_sent = jfrc_wire_send(socket, command, count, arguments, JFRC_MAX_REQUEST_BYTES,
                                  jfrc_deadline_ns(JFRC_ATTACH_TIMEOUT_SECONDS));
    if ((!is_sent && errno != ECONNRESET) ||
        !jfrc_wire_receive(socket, &answer, JFRC_MAX_ANSWER_BYTES,
                           jfrc_deadline_ns(JFRC_COMMAND_TIMEOUT_SECONDS)))
        jfrc_attach_set_error("cannot talk to process %d: %m", pid);
    else if (answer.count < 2 || strcmp(answer.words[0], JFRC_ANSWER_OK) != 0)
        jfrc_attach_set_error("%s", answer.words[answer.count - 1]);
    else if (!(output = strdup(answer.words[1])))
        jfrc_attach_set_error("out of memory");
    jfrc_bytes_free(&answer.storage);
    return output;
}

bool jfrc_native_ask(pid_t pid, const char *command, size_t count, const char *const *arguments,
                     char **output)
{
    char address[JFRC_NATIVE_ADDRESS_BYTES];
    int socket = jfrc_socket_connect(jfrc_native_address(pid, address));
    bool listens = socket >= 0 && jfrc_socket_peer(socket).pid == pid; /* anybody can take an address */
    if (listens) {
        struct jfrc_native_request request;
        *output = jfrc_native_request_read(&request, command, count, arguments)
                      ? converse(socket, pid, command, count, arguments)
                      : NULL;
        jfrc_native_request_free(&request);
    }
    jfrc_close(socket);
    return listens;
}
