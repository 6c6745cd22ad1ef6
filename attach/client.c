/* The calls of jvm_dtrace.h. */
#include <errno.h>
#include <fnmatch.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "attach/error.h"
#include "attach/hotspot.h"
#include "attach/library.h"
#include "attach/native.h"
#include "attach/request.h"
#include "attach/wire.h"
#include "jvm_dtrace.h"
#include "os/file.h"

struct jfrc_attachment {
    struct jfrc_target target;
    int socket; /* -1 once requests and answers may be out of step */
    int jdk_feature;
    char *filter;
    struct jfrc_message answer;
};

static bool fail_as_gone(jvm_t *jvm)
{
    return jfrc_attach_fail("process %d has ended, or has dropped this client", jvm->target.pid);
}

static bool hang_up(jvm_t *jvm)
{
    jfrc_close(jvm->socket);
    jvm->socket = -1;
    return false;
}

static bool fail_to_talk(jvm_t *jvm)
{
    if (errno == ECONNRESET)
        fail_as_gone(jvm);
    else
        jfrc_attach_set_error("cannot talk to process %d: %m", jvm->target.pid);
    return hang_up(jvm);
}

/* If true, the text is the answer's second word. */
static bool receive(jvm_t *jvm, unsigned timeout_seconds)
{
    struct jfrc_message *answer = &jvm->answer;
    if (!jfrc_hotspot_await(&jvm->target, jvm->socket, timeout_seconds))
        return hang_up(jvm);
    if (!jfrc_wire_receive(jvm->socket, answer, JFRC_MAX_ANSWER_BYTES,
                           jfrc_deadline_ns(JFRC_ATTACH_TIMEOUT_SECONDS)))
        return fail_to_talk(jvm);
    if (answer->count < 2) {
        errno = EPROTO;
        return fail_to_talk(jvm);
    }
    return strcmp(answer->words[0], JFRC_ANSWER_OK) == 0 || jfrc_attach_fail("%s", answer->words[1]);
}

static bool ask(jvm_t *jvm, const char *command, size_t count, const char *const *arguments)
{
    if (jfrc_wire_send(jvm->socket, command, count, arguments, JFRC_MAX_REQUEST_BYTES,
                       jfrc_deadline_ns(JFRC_ATTACH_TIMEOUT_SECONDS)))
        return receive(jvm, JFRC_COMMAND_TIMEOUT_SECONDS);
    if (errno == EMSGSIZE)
        return jfrc_attach_fail("the arguments are longer than %d bytes", JFRC_MAX_REQUEST_BYTES);
    return fail_to_talk(jvm);
}

static bool wake(jvm_t *jvm, pid_t pid)
{
    jvm->socket = -1;
    return jfrc_target_open(&jvm->target, pid) && jfrc_hotspot_wake(&jvm->target);
}

static bool connect_to(jvm_t *jvm)
{
    if ((jvm->socket = jfrc_library_connect(&jvm->target)) < 0 || !receive(jvm, JFRC_ATTACH_TIMEOUT_SECONDS))
        return false;
    jvm->jdk_feature = (int)strtol(jvm->answer.words[1], NULL, 10);
    jfrc_attach_clear_error(); /* of a first try to load */
    return true;
}

static void release(jvm_t *jvm)
{
    hang_up(jvm);
    jfrc_target_close(&jvm->target);
    jfrc_bytes_free(&jvm->answer.storage);
    free(jvm->filter);
    free(jvm);
}

/* Forgets any earlier error, and fails with `what` if `needed` is NULL. */
static bool require(const void *needed, const char *what)
{
    jfrc_attach_clear_error();
    return needed || jfrc_attach_fail("%s", what);
}

static bool check_words(int count, const char *const *words)
{
    if (count < 0 || count > JFRC_MAX_WORDS - 2)
        return jfrc_attach_fail("the count must be from 0 to %d, not %d", JFRC_MAX_WORDS - 2, count);
    for (int i = 0; i < count; i++) {
        if (!words || !words[i])
            return jfrc_attach_fail("item %d of the list is NULL", i);
    }
    return true;
}

jvm_t *jvm_attach(pid_t pid)
{
    jvm_t *jvm = calloc(1, sizeof *jvm);
    if (!require(jvm, "out of memory") || (wake(jvm, pid) && connect_to(jvm)))
        return jvm;
    release(jvm);
    return NULL;
}

int jfrc_attach_set_probe_filter(jvm_t *jvm, const char *patterns)
{
    if (!require(jvm, "the handle is NULL") || (patterns && !jfrc_request_check_filter(patterns)))
        return -1;
    char *copy = strdup(patterns ? patterns : "*");
    if (!require(copy, "out of memory"))
        return -1;
    free(jvm->filter);
    jvm->filter = copy;
    return 0;
}

/* The JVM never speaks unasked, so anything to read is the end. */
static bool is_connected(jvm_t *jvm)
{
    return (jvm->socket >= 0 && !jfrc_socket_wait(jvm->socket, POLLIN, 0)) || fail_as_gone(jvm);
}

int jvm_enable_dtprobes(jvm_t *jvm, int count, const char **types)
{
    unsigned groups;
    if (!require(jvm, "the handle is NULL") || !check_words(count, types) ||
        !jfrc_request_read_types((size_t)count, types, &groups) || !is_connected(jvm))
        return -1;
    const char *words[JFRC_MAX_WORDS] = {jvm->filter ? jvm->filter : "*"};
    for (int i = 0; i < count; i++)
        words[i + 1] = types[i];
    return count == 0 || ask(jvm, JFRC_REQUEST_ENABLE, (size_t)count + 1, words) ? count : -1;
}

int jvm_detach(jvm_t *jvm)
{
    if (!require(jvm, "the handle is NULL"))
        return -1;
    /* The JVM closes its end once the probes are off. */
    bool is_done = jvm->socket < 0 || shutdown(jvm->socket, SHUT_WR) != 0 ||
                   jfrc_hotspot_await(&jvm->target, jvm->socket, JFRC_COMMAND_TIMEOUT_SECONDS);
    release(jvm);
    return is_done ? 0 : -1;
}

static char *copy_output(const char *text)
{
    char *copy = strdup(text);
    return require(copy, "out of memory") ? copy : NULL;
}

/* For a JVM that will not have our library, and runs HotSpot's recorder. It never tells of a failure. */
static char *pass_to_hotspot(jvm_t *jvm, const char *command, size_t count, const char *const *arguments)
{
    char *line = NULL;
    FILE *stream = open_memstream(&line, &(size_t){0});
    if (!require(stream, "out of memory"))
        return NULL;
    fprintf(stream, "JFR.%s", command);
    for (size_t i = 0; i < count; i++) {
        int key_length = (int)strcspn(arguments[i], "=");
        const char *value = arguments[i][key_length] ? arguments[i] + key_length + 1 : "true";
        fprintf(stream, " %.*s=\"%s\"", key_length, arguments[i], value);
    }
    struct jfrc_bytes output = {0};
    long status = 0;
    /* HotSpot would take a second line for another command. */
    bool is_done = fclose(stream) == 0 &&
                   (!strchr(line, '\n') || jfrc_attach_fail("an option has a line feed")) &&
                   jfrc_hotspot_run(&jvm->target, "jcmd", (const char *[]){line, "", ""},
                                    JFRC_COMMAND_TIMEOUT_SECONDS, &status, &output) &&
                   (status == 0 || jfrc_attach_fail("%s", (const char *)output.data));
    free(line);
    char *text = is_done ? copy_output((const char *)output.data) : NULL;
    jfrc_bytes_free(&output);
    return text;
}

static bool check_options(const struct jfrc_recording_command *command, size_t count,
                          const char *const *arguments, int jdk_feature)
{
    struct jfrc_options options;
    bool is_valid = jfrc_request_read_options(command, count, arguments, jdk_feature, &options);
    jfrc_options_free(&options);
    return is_valid;
}

static bool runs_hotspot_recorder(const jvm_t *jvm)
{
    return jfrc_target_has_thread(&jvm->target, "JFR Recorder Thread");
}

/* Leaves the JVM as it is: without our library, and without a first use of jdk.jfr, which settles its
 * recorder. */
static char *look(jvm_t *jvm, size_t count, const char *const *arguments)
{
    if (!runs_hotspot_recorder(jvm))
        return copy_output(JFRC_NO_RECORDINGS);
    char *its_output = pass_to_hotspot(jvm, "check", count, arguments), *output = NULL;
    if (its_output && asprintf(&output, JFRC_HOTSPOT_IN_CHARGE ".\n%s", its_output) < 0) {
        output = NULL;
        jfrc_attach_set_error("out of memory");
    }
    free(its_output);
    return output;
}

static char *run_command(jvm_t *jvm, pid_t pid, const struct jfrc_recording_command *recording,
                         const char *command, size_t count, const char *const *arguments)
{
    if (!wake(jvm, pid))
        return NULL;
    if (recording && strcmp(command, "check") == 0 && !jvm->target.has_jfrcore)
        return check_options(recording, count, arguments, INT_MAX) ? look(jvm, count, arguments) : NULL;
    if (!connect_to(jvm))
        return recording && runs_hotspot_recorder(jvm) ? pass_to_hotspot(jvm, command, count, arguments)
                                                       : NULL;
    if ((recording && !check_options(recording, count, arguments, jvm->jdk_feature)) ||
        !ask(jvm, command, count, arguments))
        return NULL;
    return copy_output(jvm->answer.words[1]);
}

/* The target would open its own descriptor of that number, and empty whatever file it has there. */
static bool names_no_descriptor(pid_t pid, int count, const char *const *arguments)
{
    for (int i = 0; i < count; i++) {
        if (strncmp(arguments[i], "filename=", strlen("filename=")) != 0)
            continue;
        const char *path = arguments[i] + strlen("filename=");
        char from_its_folder[PATH_MAX];
        snprintf(from_its_folder, sizeof from_its_folder, "/proc/%d/cwd/%s", (int)pid, path);
        if (fnmatch("/proc/[0-9]*", path, 0) != 0 &&
            jfrc_leads_to_descriptor(path[0] == '/' ? path : from_its_folder))
            return jfrc_attach_fail("%s would be a descriptor of the target's, which writes the file itself. "
                                    "Give a file's path, or /proc/PID/fd/N if that is meant",
                                    path);
    }
    return true;
}

char *jfrc_attach_command(pid_t pid, const char *command, int count, const char *const *arguments)
{
    const struct jfrc_recording_command *recording = NULL;
    if (!require(command, "the command is NULL") || !check_words(count, arguments) ||
        !names_no_descriptor(pid, count, arguments) ||
        (strcmp(command, JFRC_REQUEST_PROBES) != 0 && !(recording = jfrc_request_find_command(command))))
        return NULL;
    char *output;
    if (jfrc_native_ask(pid, command, (size_t)count, arguments, &output))
        return output;
    jvm_t *jvm = calloc(1, sizeof *jvm);
    if (!require(jvm, "out of memory"))
        return NULL;
    output = run_command(jvm, pid, recording, command, (size_t)count, arguments);
    release(jvm);
    return output;
}
