#include "jni/agent/clients.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "attach/error.h"
#include "attach/hotspot.h"
#include "attach/wire.h"
#include "jni/java/java.h"
#include "jni/jdk/jvm.h"
#include "jni/probes/switch.h"
#include "jvm_dtrace.h"
#include "os/file.h"
#include "os/log.h"
#include "os/macros.h"
#include "os/private_file.h"
#include "os/thread.h"
#include "os/time.h"

enum {
    MAX_CLIENTS = 64
};

struct client {
    struct jfrc_probe_client probes; /* first, for drop() */
    jfrc_command_fn *run_command;
    JavaVM *vm;
    JNIEnv *env;
    struct jfrc_file socket; /* in the application's table, so it is checked before each use */
    int jdk_feature;
    bool has_enabled; /* else its end need not wait for the switch */
    struct jfrc_message request;
};

static _Atomic int client_count;

static void drop(struct jfrc_probe_client *probes)
{
    const struct jfrc_file *socket = &((struct client *)probes)->socket;
    if (jfrc_file_is_intact(socket))
        shutdown(socket->fd, SHUT_RDWR);
}

/* NULL `text` sends the thread's last error. */
static bool answer(const struct client *client, const char *text)
{
    const char *error = jvm_get_last_error() ? jvm_get_last_error() : "the JVM is out of memory";
    return jfrc_file_is_intact(&client->socket) &&
           jfrc_wire_send(client->socket.fd, text ? JFRC_ANSWER_OK : JFRC_ANSWER_ERROR, 1,
                          text ? &text : &error, JFRC_MAX_ANSWER_BYTES,
                          jfrc_deadline_ns(JFRC_ATTACH_TIMEOUT_SECONDS));
}

static bool can_probe(const struct client *client)
{
    return jfrc_jdk_find(client->jdk_feature) ||
           jfrc_attach_fail("this is JDK %d, and jfrcore knows %s", client->jdk_feature, jfrc_supported_jdks);
}

static bool enable(struct client *client, size_t count, const char *const *arguments)
{
    unsigned groups;
    client->has_enabled = true;
    return (count > 0 || jfrc_attach_fail("the class filter is missing")) &&
           jfrc_request_check_filter(arguments[0]) &&
           jfrc_request_read_types(count - 1, arguments + 1, &groups) &&
           jfrc_probes_enable(client->env, &client->probes, groups, arguments[0]);
}

static bool set_switch(JNIEnv *env, const char *setting)
{
    static const struct {
        const char *text;
        unsigned groups;
        bool on;
    } settings[] = {{"extended=on", JFRC_PROBES_ALL, true},
                    {"extended=off", JFRC_PROBES_ALL, false},
                    {"monitor=on", JFRC_PROBES_MONITOR, true},
                    {"monitor=off", JFRC_PROBES_MONITOR, false}};
    for (size_t i = 0; i < JFRC_COUNT(settings); i++) {
        if (strcmp(setting, settings[i].text) == 0)
            return jfrc_probes_keep(env, settings[i].groups, settings[i].on);
    }
    if (strcmp(setting, "detach-all") != 0)
        return jfrc_attach_fail("probes has no option '%s'", setting);
    jfrc_probes_detach_all(env);
    return true;
}

static bool run_request(struct client *client, FILE *out)
{
    const char *name = client->request.words[0], *const *arguments = client->request.words + 1;
    size_t count = client->request.count - 1;
    if (strcmp(name, JFRC_REQUEST_ENABLE) == 0)
        return can_probe(client) && enable(client, count, arguments);
    if (strcmp(name, JFRC_REQUEST_PROBES) == 0) {
        for (size_t i = 0; i < count; i++) {
            if (!can_probe(client) || !set_switch(client->env, arguments[i]))
                return false;
        }
        jfrc_probes_report(out);
        return true;
    }
    const struct jfrc_recording_command *command = jfrc_request_find_command(name);
    struct jfrc_options options = {0};
    bool is_done = command &&
                   jfrc_request_read_options(command, count, arguments, client->jdk_feature, &options) &&
                   client->run_command(client->env, command, &options, out);
    jfrc_options_free(&options);
    return is_done;
}

/* Not in one call, which would go on to watch any file that the application gives the socket's number. */
static bool await_request(const struct jfrc_file *socket)
{
    bool has_come = false;
    while (!has_come && jfrc_file_is_intact(socket)) {
        has_come = jfrc_socket_wait(socket->fd, POLLIN, jfrc_deadline_ns(1));
        if (!has_come && errno != ETIMEDOUT)
            return false;
    }
    return has_come && jfrc_file_is_intact(socket);
}

static bool serve_request(struct client *client)
{
    const struct jfrc_file *socket = &client->socket;
    if (!await_request(socket) ||
        !jfrc_wire_receive(socket->fd, &client->request, JFRC_MAX_REQUEST_BYTES, JFRC_NEVER))
        return false;
    jfrc_attach_clear_error();
    char *text = NULL;
    FILE *out = open_memstream(&text, &(size_t){0});
    bool is_done = out && jfrc_java_push_frame(client->env, 32);
    if (is_done) {
        is_done = run_request(client, out);
        (*client->env)->PopLocalFrame(client->env, NULL);
    }
    is_done = out && fclose(out) == 0 && is_done;
    bool is_answered = answer(client, is_done ? text : NULL);
    free(text);
    return is_answered;
}

static void release(struct client *client)
{
    atomic_fetch_sub(&client_count, 1);
    drop(&client->probes); /* a forked child may have the socket too, and the client waits for its end */
    jfrc_file_close(&client->socket);
    jfrc_bytes_free(&client->request.storage);
    free(client);
}

static void *serve(void *context)
{
    struct client *client = context;
    JavaVM *vm = client->vm;
    static char name[] = "jfrcore-client";
    jfrc_thread_take_starters_signals();
    if ((*vm)->AttachCurrentThreadAsDaemon(vm, (void **)&client->env,
                                           &(JavaVMAttachArgs){JNI_VERSION_1_8, name, jfrc_jvm_group()}) ==
        JNI_OK) {
        char feature[16];
        snprintf(feature, sizeof feature, "%d", client->jdk_feature);
        for (bool is_open = answer(client, feature); is_open;)
            is_open = serve_request(client);
        if (client->has_enabled)
            jfrc_probes_disable(client->env, &client->probes, JFRC_PROBES_ALL);
        (*vm)->DetachCurrentThread(vm);
    } else {
        jfrc_attach_set_error("the JVM cannot take another thread: it is ending, or out of memory");
        answer(client, NULL);
    }
    release(client);
    return NULL;
}

/* Probes need no recorder, so none is made here. */
static bool find_feature(struct client *client)
{
    jvmtiEnv *jvmti;
    /* HotSpot takes attach requests before JVMTI's live phase. */
    uint64_t deadline_ns = jfrc_deadline_ns(JFRC_START_UP_SECONDS);
    while ((*client->vm)->GetEnv(client->vm, (void **)&jvmti, JVMTI_VERSION_1_2) != JNI_OK) {
        if (jfrc_monotonic_ns() >= deadline_ns)
            return jfrc_attach_fail("the JVM has no JVMTI, or has not started yet");
        jfrc_sleep_until(jfrc_monotonic_ns() + JFRC_NS_PER_MS);
    }
    JNIEnv *env;
    if ((*client->vm)->GetEnv(client->vm, (void **)&env, JNI_VERSION_1_8) == JNI_OK)
        jfrc_jvm_find_group(jvmti, env);
    jint version = 0;
    (*jvmti)->GetVersionNumber(jvmti, &version);
    (*jvmti)->DisposeEnvironment(jvmti);
    client->jdk_feature = jfrc_jdk_feature(version);
    return true;
}

static bool start(struct client *client)
{
    if (atomic_fetch_add(&client_count, 1) >= MAX_CLIENTS)
        return jfrc_attach_fail("the JVM has %d clients already", MAX_CLIENTS);
    if (!find_feature(client))
        return false;
    errno = jfrc_start_thread(NULL, "jfrcore-client", serve, client);
    if (errno)
        return jfrc_attach_fail("the JVM cannot start a thread: %m");
    return true;
}

bool jfrc_clients_connect(JavaVM *vm, const char *socket_path, jfrc_command_fn *run_command)
{
    int socket = jfrc_socket_connect(socket_path);
    if (socket < 0) {
        jfrc_log(errno == ENOENT ? JFRC_LOG_INFO : JFRC_LOG_WARNING, "cannot reach the client at %s: %m",
                 socket_path);
        return false;
    }
    uid_t user = jfrc_socket_peer(socket).uid;
    struct client *client = user == 0 || user == geteuid() ? calloc(1, sizeof *client) : NULL;
    if (!client) {
        jfrc_close(socket);
        return false;
    }
    *client = (struct client){.probes.drop = drop, .run_command = run_command, .vm = vm};
    jfrc_file_adopt(&client->socket, socket);
    if (!start(client)) {
        answer(client, NULL);
        release(client);
    }
    return true;
}
