#include "jni/agent/handover.h"

#include <pthread.h>

#include "jfr/runtime/start_up.h"
#include "jni/agent/commands.h"
#include "jni/agent/takeover.h"
#include "jni/hotspot/flags.h"
#include "os/macros.h"

static pthread_once_t once = PTHREAD_ONCE_INIT;
static JavaVM *_Atomic the_vm;
static struct jfrc_jvm refused;

static void describe_vm(void)
{
    JavaVM *vm = refused.vm = the_vm;
    jint version = 0;
    if ((*vm)->GetEnv(vm, (void **)&refused.jvmti, JVMTI_VERSION_1_2) != JNI_OK)
        return;
    (*refused.jvmti)->GetVersionNumber(refused.jvmti, &version);
    refused.jdk = jfrc_jdk_like(jfrc_jdk_feature(version));
    refused.has_hotspot_recorder = true; /* its flags may be out of our sight; its front end will tell */
    refused.is_switched_off =
        jfrc_vm_flag_find("FlightRecorder").was_set && !jfrc_vm_flag_is_on("FlightRecorder");
}

const struct jfrc_jvm *jfrc_handover_jvm(JavaVM *vm)
{
    the_vm = vm;
    pthread_once(&once, describe_vm);
    return refused.jdk ? &refused : NULL;
}

bool jfrc_handover_is_possible(const struct jfrc_jvm *jvm, JNIEnv *env)
{
    return jvm->has_hotspot_recorder && !jvm->is_switched_off && jfrc_takeover_find_front_end(env);
}

struct handover {
    const struct jfrc_jvm *jvm;
    JNIEnv *env;
    bool has_start;
};

static bool pass_on(const struct jfrc_options *options, void *context)
{
    struct handover *handover = context;
    bool starts = jfrc_options_number(options, "start");
    handover->has_start |= starts;
    return (!starts && !jfrc_options_any(options, JFRC_FOR_CONFIGURE)) ||
           (jfrc_handover_is_possible(handover->jvm, handover->env) &&
            jfrc_command_run_options(handover->jvm, handover->env, options));
}

bool jfrc_handover_run(const struct jfrc_jvm *jvm, JNIEnv *env)
{
    struct handover handover = {jvm, env, false};
    return jfrc_start_up_pass_options(pass_on, &handover) && handover.has_start;
}

static void JNICALL on_vm_init(jvmtiEnv *jvmti JFRC_UNUSED, JNIEnv *env, jthread thread JFRC_UNUSED)
{
    jfrc_handover_run(&refused, env);
}

void jfrc_handover_run_later(const struct jfrc_jvm *jvm)
{
    const jvmtiEventCallbacks callbacks = {.VMInit = on_vm_init};
    (*jvm->jvmti)->SetEventCallbacks(jvm->jvmti, &callbacks, sizeof callbacks);
    (*jvm->jvmti)->SetEventNotificationMode(jvm->jvmti, JVMTI_ENABLE, JVMTI_EVENT_VM_INIT, NULL);
}
