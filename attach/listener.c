/*
 * The end of `jfrc attach` in a program with no JVM. Its socket is in a private table, where the thread that
 * serves it cannot wait, so that looks for a client a few times a second.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "attach/native.h"
#include "attach/request.h"
#include "attach/wire.h"
#include "jfr/runtime/process.h"
#include "jfr/runtime/recording.h"
#include "jfr/runtime/session.h"
#include "jfr/runtime/start_up.h"
#include "jfr/runtime/tasks.h"
#include "jfr/runtime/threads.h"
#include "jfr/runtime/types.h"
#include "jfr/sampler/native.h"
#include "os/file.h"
#include "os/lock.h"
#include "os/log.h"
#include "os/macros.h"
#include "os/private_file.h"
#include "os/service.h"
#include "os/thread.h"
#include "os/time.h"

enum {
    POLL_MS = 250,
    TALK_SECONDS = 2,
};

static pthread_mutex_t lock =
    PTHREAD_MUTEX_INITIALIZER; /* for jfrc_listen(); then the socket is the thread's */
static struct jfrc_file listener;
static bool is_listening;

struct visit {
    struct jfrc_file socket; /* in the listener's table */
    struct jfrc_message request;
    bool is_done;
    char *text;
};

static struct jfrc_event_type *find_type(const struct jfrc_native_setting *setting)
{
    struct jfrc_event_type *type = jfrc_types_first();
    while (type && !(strlen(type->def.name) == setting->name_bytes &&
                     memcmp(type->def.name, setting->name, setting->name_bytes) == 0))
        type = type->next;
    return type;
}

static void apply(const struct jfrc_native_setting *setting)
{
    if (setting->kind == JFRC_SETTING_ENABLED)
        jfrc_event_set_enabled(find_type(setting), setting->value);
    else if (setting->kind == JFRC_SETTING_THRESHOLD)
        jfrc_event_set_threshold(find_type(setting), (uint64_t)setting->value);
    else
        jfrc_event_set_stack_trace(find_type(setting), setting->value);
}

static bool exists(void)
{
    bool does = jfrc_recording_enter();
    jfrc_recording_leave(JFRC_OK);
    return does;
}

static bool report(FILE *out, enum jfrc_status status, const char *what, const char *done)
{
    if (status == JFRC_OK)
        fprintf(out, "%s\n", done);
    else
        fprintf(out, "cannot %s: %s. The program's log says more", what, jfrc_status_text(status));
    return status == JFRC_OK;
}

static bool start(FILE *out, const struct jfrc_native_request *request)
{
    for (size_t i = 0; i < request->setting_count; i++) {
        const struct jfrc_native_setting *setting = &request->settings[i];
        if (!find_type(setting))
            return !fprintf(out, "there is no event type '%.*s'", (int)setting->name_bytes, setting->name);
    }
    bool is_running = exists();
    if (is_running && (request->options.count > 1 || request->setting_count == 0))
        return !fprintf(out, "a recording is running, and only the settings of its event types can change");
    for (size_t i = 0; i < request->setting_count; i++)
        apply(&request->settings[i]);
    if (is_running)
        return fprintf(out, "Changed the settings.\n");
    enum jfrc_status status = jfrc_start_up_add_options(request->text, 0, ~0U, NULL);
    return report(out, status == JFRC_OK ? jfrc_start_up_finish(&jfrc_native_profile) : status,
                  "start a recording", "Started the recording.");
}

static bool check(FILE *out)
{
    const struct jfrc_recording *recording = &jfrc_recording;
    if (jfrc_recording_enter())
        fprintf(out, "Recording: filename=\"%s\" cpu=%" PRIu64 "us wall=%" PRIu64 "us (%s)\n",
                recording->path, recording->settings.cpu_interval_ns / 1000,
                recording->settings.wall_interval_ns / 1000,
                recording->begin_ns == JFRC_NEVER ? "running" : "delayed");
    else
        fputs(JFRC_NO_RECORDINGS, out);
    jfrc_recording_leave(JFRC_OK);
    for (const struct jfrc_event_type *type = jfrc_types_first(); type; type = type->next)
        fprintf(out, "  %s enabled=%s threshold=%" PRIu64 "ns stackTrace=%s\n", type->def.name,
                type->is_enabled ? "true" : "false", (uint64_t)type->threshold_ns,
                type->has_stack_trace ? "true" : "false");
    return true;
}

static bool run_command(FILE *out, const char *command, const struct jfrc_native_request *request)
{
    const struct jfrc_option *file = jfrc_options_find(&request->options, "filename");
    if (strcmp(command, "start") == 0)
        return start(out, request);
    if (strcmp(command, "check") == 0)
        return check(out);
    if (!exists())
        return !fprintf(out, "no recording is running");
    if (file && !report(out, jfrc_dump(file->text), "write the file", "Wrote the file."))
        return false;
    return strcmp(command, "dump") == 0 || report(out, jfrc_stop(), "stop", "Stopped the recording.");
}

static bool send_answer(int unused JFRC_UNUSED, void *context)
{
    struct visit *visit = context;
    if (jfrc_file_is_intact(&visit->socket))
        jfrc_wire_send(visit->socket.fd, visit->is_done ? JFRC_ANSWER_OK : JFRC_ANSWER_ERROR, 1,
                       (const char *const[]){visit->text ? visit->text : "out of memory"},
                       JFRC_MAX_ANSWER_BYTES, jfrc_monotonic_ns() + TALK_SECONDS * JFRC_NS_PER_SECOND);
    jfrc_file_close(&visit->socket);
    return true;
}

/* A stranger is not even listened to. */
static bool take_request(int fd, void *context)
{
    struct visit *visit = context;
    while (jfrc_file_adopt(&visit->socket, jfrc_socket_accept(fd))) {
        uid_t user = jfrc_socket_peer(visit->socket.fd).uid;
        static char refusal[] = "only the program's user or root may attach to it";
        if (user != 0 && !(user == geteuid() && user == getuid()))
            send_answer(fd, &(struct visit){.socket = visit->socket, .text = refusal});
        else if (jfrc_wire_receive(visit->socket.fd, &visit->request, JFRC_MAX_REQUEST_BYTES,
                                   jfrc_monotonic_ns() + TALK_SECONDS * JFRC_NS_PER_SECOND))
            return true;
        else
            jfrc_file_close(&visit->socket);
    }
    return false;
}

static void serve(struct visit *visit)
{
    const struct jfrc_message *message = &visit->request;
    struct jfrc_native_request request;
    FILE *out = open_memstream(&visit->text, &(size_t){0});
    if (jfrc_native_request_read(&request, message->words[0], message->count - 1, message->words + 1))
        visit->is_done = out && run_command(out, message->words[0], &request);
    else if (out)
        fputs("the program's jfrcore does not understand that", out);
    jfrc_native_request_free(&request);
    if (out)
        fclose(out);
    /* If the program has closed the listener, both are in its table. */
    if (!jfrc_file_use(&listener, send_answer, visit))
        send_answer(-1, visit);
    free(visit->text);
}

static int open_socket(void *unused JFRC_UNUSED)
{
    char address[JFRC_NATIVE_ADDRESS_BYTES];
    return jfrc_socket_listen(jfrc_native_address(getpid(), address));
}

static uint64_t work(void);
static struct jfrc_service service = JFRC_SERVICE("jfrcore-attach", work);

static uint64_t work(void)
{
    if (jfrc_process_controller()) { /* clients must find the JVM */
        jfrc_file_close(&listener);
        jfrc_service_stop(&service);
        return JFRC_NEVER;
    }
    if (!jfrc_file_is_intact(&listener)) /* it was in the program's table */
        jfrc_file_make(&listener, open_socket, NULL);
    struct visit visit = {0};
    if (jfrc_file_use(&listener, take_request, &visit))
        serve(&visit);
    jfrc_bytes_free(&visit.request.storage);
    jfrc_tasks_watch_application(); /* if no thread could be had before */
    return jfrc_monotonic_ns() + POLL_MS * JFRC_NS_PER_MS;
}

enum jfrc_status jfrc_listen(void)
{
    if (jfrc_thread_is_refused("cannot listen for jfrc attach: "))
        return JFRC_ERROR_BUSY;
    if (jfrc_process_controller()) {
        jfrc_log(JFRC_LOG_ERROR, "cannot listen for jfrc attach: the JVM does");
        return JFRC_ERROR_STATE;
    }
    jfrc_session_warm_up();
    jfrc_native_name_process();
    jfrc_lock(&lock);
    if (!is_listening)
        is_listening = jfrc_file_make(&listener, open_socket, NULL) && jfrc_service_start(&service);
    bool has_failed = !is_listening;
    if (has_failed)
        jfrc_file_close(&listener);
    else
        jfrc_tasks_keep();
    int cause = errno;
    jfrc_unlock(&lock);
    if (has_failed)
        jfrc_log(JFRC_LOG_ERROR, "cannot listen for jfrc attach: %s", strerror(cause));
    else
        jfrc_tasks_watch_application();
    return has_failed ? JFRC_ERROR_IO : JFRC_OK;
}

JFRC_AFTER_FORK(2)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    is_listening = false;
    jfrc_file_forget(&listener);
    jfrc_service_forget(&service);
}
