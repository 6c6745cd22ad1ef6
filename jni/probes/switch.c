#include "jni/probes/switch.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "attach/error.h"
#include "attach/request.h"
#include "jni/probes/classes.h"
#include "jni/probes/hooks.h"
#include "jni/probes/monitors.h"
#include "jvm_dtrace.h"
#include "os/log.h"
#include "os/macros.h"

enum {
    MAX_FILTERS_BYTES = 64 << 10 /* of one client */
};

/* Guards all of these, and is held while classes are retransformed. No hook or event takes it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct jfrc_probe_client kept, *clients = &kept;
static unsigned groups_on;
static char *filter_on;

/* Takes over `filter`, and hands back the one that the client had. */
static char *set_client(struct jfrc_probe_client *client, unsigned groups, char *filter)
{
    if (client != &kept && groups && !client->groups)
        LL_APPEND(clients, client);
    if (client != &kept && !groups && client->groups)
        LL_DELETE(clients, client);
    char *old_filter = client->filter;
    client->groups = groups;
    client->filter = filter;
    return old_filter;
}

static void take_away(struct jfrc_probe_client *client, unsigned groups)
{
    char *old_filter =
        set_client(client, client->groups & ~groups, groups & JFRC_PROBES_METHOD ? NULL : client->filter);
    if (old_filter != client->filter)
        free(old_filter);
}

/* Every client's patterns; for the caller to free. */
static char *join_filters(void)
{
    char *filter = NULL;
    FILE *out = open_memstream(&filter, &(size_t){0});
    for (const struct jfrc_probe_client *client = clients; out && client; client = client->next) {
        if (client->filter)
            fprintf(out, "%s%s", ftell(out) > 0 ? "," : "", client->filter);
    }
    return out && fclose(out) == 0 ? filter : NULL;
}

/* Brings the VM in line with the clients. */
static bool apply(JNIEnv *env)
{
    unsigned groups = 0;
    for (const struct jfrc_probe_client *client = clients; client; client = client->next)
        groups |= client->groups;
    if (!groups && !groups_on)
        return true;
    if (!jfrc_hooks_define(env, &jfrc_monitor_natives))
        return false;
    char *filter = join_filters();
    if (!filter)
        return jfrc_attach_fail("the JVM is out of memory");
    bool is_same = groups == groups_on && filter_on && strcmp(filter, filter_on) == 0;
    bool switches_monitors = (groups ^ groups_on) & JFRC_PROBES_MONITOR;
    jfrc_hooks_set_groups(env, groups);
    free(filter_on);
    filter_on = filter;
    groups_on = groups;

    bool is_done = !switches_monitors || jfrc_monitors_switch(env, groups & JFRC_PROBES_MONITOR) ||
                   jfrc_attach_fail("this JVM's JVMTI has no monitor events");
    return (is_same || jfrc_probed_classes_set(env, groups, filter)) && is_done;
}

static void JNICALL on_vm_init(jvmtiEnv *jvmti JFRC_UNUSED, JNIEnv *env, jthread thread JFRC_UNUSED)
{
    pthread_mutex_lock(&lock);
    if (!apply(env)) {
        jfrc_log(JFRC_LOG_ERROR, "cannot switch the probes on: %s", jvm_get_last_error());
        take_away(&kept, JFRC_PROBES_ALL);
        apply(env);
    }
    pthread_mutex_unlock(&lock);
}

static bool connect_jvmti(JavaVM *vm)
{
    if (jfrc_probes_jvmti)
        return true;
    const jvmtiCapabilities needed = {
        .can_retransform_classes = 1, .can_get_bytecodes = 1, .can_get_constant_pool = 1};
    jvmtiEventCallbacks callbacks = {.VMInit = on_vm_init};
    jfrc_monitors_add_callbacks(&callbacks);
    jfrc_probed_classes_add_callbacks(&callbacks);
    jvmtiEnv *jvmti;
    if ((*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_2) != JNI_OK)
        return jfrc_attach_fail("this JVM has no JVMTI");
    if ((*jvmti)->AddCapabilities(jvmti, &needed) == JVMTI_ERROR_NONE &&
        (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks) == JVMTI_ERROR_NONE)
        jfrc_probes_jvmti = jvmti;
    else
        (*jvmti)->DisposeEnvironment(jvmti);
    return jfrc_probes_jvmti || jfrc_attach_fail("this JVM's JVMTI cannot retransform classes");
}

/* NULL if there are no method probes, or on failure. */
static char *widen_filter(const char *old, const char *added)
{
    char *both;
    if (old && added)
        return strlen(old) + strlen(added) < MAX_FILTERS_BYTES && asprintf(&both, "%s,%s", old, added) >= 0
                   ? both
                   : NULL;
    return old || added ? strdup(old ? old : added) : NULL;
}

/* `env` is NULL before the VM runs, and then on_vm_init() does the rest. */
static bool enable_locked(JavaVM *vm, JNIEnv *env, struct jfrc_probe_client *client, unsigned groups,
                          const char *filter)
{
    if (!connect_jvmti(vm))
        return false;
    unsigned old_groups = client->groups;
    bool is_new_filter =
        (groups & JFRC_PROBES_METHOD) && !(client->filter && strcmp(client->filter, filter) == 0);
    char *wider = widen_filter(client->filter, is_new_filter ? filter : NULL);
    if (!wider && ((old_groups | groups) & JFRC_PROBES_METHOD))
        return jfrc_attach_fail("a client's class filters are limited to %d bytes in all", MAX_FILTERS_BYTES);

    char *unused = set_client(client, old_groups | groups, wider);
    bool is_done = !env || apply(env);
    if (!is_done) {
        unused = set_client(client, old_groups, unused);
        apply(env);
    }
    free(unused);
    return is_done;
}

bool jfrc_probes_enable(JNIEnv *env, struct jfrc_probe_client *client, unsigned groups, const char *filter)
{
    JavaVM *vm;
    (*env)->GetJavaVM(env, &vm);
    pthread_mutex_lock(&lock);
    bool is_done = enable_locked(vm, env, client, groups, filter);
    pthread_mutex_unlock(&lock);
    return is_done;
}

void jfrc_probes_disable(JNIEnv *env, struct jfrc_probe_client *client, unsigned groups)
{
    pthread_mutex_lock(&lock);
    take_away(client, groups);
    apply(env);
    pthread_mutex_unlock(&lock);
}

void jfrc_probes_detach_all(JNIEnv *env)
{
    pthread_mutex_lock(&lock);
    for (struct jfrc_probe_client *client; (client = kept.next);) {
        take_away(client, JFRC_PROBES_ALL);
        client->drop(client);
    }
    apply(env);
    pthread_mutex_unlock(&lock);
}

bool jfrc_probes_keep(JNIEnv *env, unsigned groups, bool on)
{
    if (!on)
        jfrc_probes_disable(env, &kept, groups);
    return !on || jfrc_probes_enable(env, &kept, groups, "*");
}

static void report_groups(FILE *out, const char *title, unsigned groups)
{
    fprintf(out, "%s:%s%s%s%s\n", title, groups & JFRC_PROBES_ALLOC ? " alloc" : "",
            groups & JFRC_PROBES_METHOD ? " method" : "", groups & JFRC_PROBES_MONITOR ? " monitor" : "",
            groups ? "" : " none");
}

void jfrc_probes_report(FILE *out)
{
    pthread_mutex_lock(&lock);
    const struct jfrc_probe_client *client;
    int client_count;
    LL_COUNT(kept.next, client, client_count);
    report_groups(out, "Probes on", groups_on);
    if (kept.groups)
        report_groups(out, "Kept on without a client", kept.groups);
    if (groups_on & JFRC_PROBES_METHOD)
        fprintf(out, "Method probes in: %s\n", filter_on);
    if (groups_on)
        jfrc_probed_classes_report(out);
    fprintf(out, "Clients: %d\n", client_count);
    pthread_mutex_unlock(&lock);
    Dl_info self;
    if (dladdr(&lock, &self))
        fprintf(out, "Library: %s\n", self.dli_fname);
}

static bool keep_by_option(JavaVM *vm, unsigned groups, const char *filter)
{
    if (!jfrc_request_check_filter(filter) || !connect_jvmti(vm))
        return false;
    jvmtiEnv *jvmti = jfrc_probes_jvmti;
    jvmtiPhase phase = JVMTI_PHASE_ONLOAD;
    JNIEnv *env = NULL;
    (*jvmti)->GetPhase(jvmti, &phase);
    if (phase == JVMTI_PHASE_LIVE)
        (*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_8);
    else
        (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_VM_INIT, NULL);
    return enable_locked(vm, env, &kept, groups, filter);
}

bool jfrc_probes_take_options(JavaVM *vm, const struct jfrc_options *options)
{
    unsigned groups = 0;
    for (size_t i = 0; i < options->count; i++) {
        if (strcmp(options->items[i].key, "probes") == 0)
            groups |= (unsigned)options->items[i].number;
    }
    const struct jfrc_option *filter = jfrc_options_find(options, "probefilter");
    if (filter && !(groups & JFRC_PROBES_METHOD))
        jfrc_log(JFRC_LOG_WARNING, "the option 'probefilter' has no effect without 'probes=method'");
    if (!groups) /* every load comes here, and may hold a class loader that the lock's holder needs */
        return true;
    pthread_mutex_lock(&lock);
    bool is_done = keep_by_option(vm, groups, filter ? filter->text : "*");
    pthread_mutex_unlock(&lock);
    if (!is_done)
        jfrc_log(JFRC_LOG_ERROR, "cannot switch the probes on: %s", jvm_get_last_error());
    return is_done;
}
