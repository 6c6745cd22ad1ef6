#include "jni/events/vm/shutdown.h"

#include "jfr/runtime/gate.h"
#include "jni/events/source/pending.h"
#include "jni/events/source/source.h"
#include "jni/events/source/worker.h"
#include "jni/hotspot/method_wrapper.h"
#include "jni/java/java.h"
#include "os/clock.h"

static struct jfrc_vm_type shutdown_type = {.name = "jdk.Shutdown"};

typedef void JNICALL plain_native(JNIEnv *env, jobject receiver);
static plain_native before_halt;
static struct jfrc_method_wrapper halt_wrapper = {"java/lang/Shutdown", "beforeHalt",           "()V", true,
                                                  "JVM_BeforeHalt",     .function = before_halt};

static _Atomic bool has_told_of_shutdown, sees_exits, guards_exits;

static void submit_shutdown(struct jfrc_pending *event, const char *reason)
{
    has_told_of_shutdown = true;
    if (event) {
        JFRC_PENDING_ADD(event, JFRC_TEXT("reason", reason));
        jfrc_pending_submit(event);
    }
}

static void JNICALL before_halt(JNIEnv *env, jobject class)
{
    jfrc_gate_pass();
    if (sees_exits) {
        submit_shutdown(jfrc_pending_of_caller(env, &shutdown_type, jfrc_clock_ticks()),
                        "Shutdown requested from Java");
        jfrc_worker_catch_up(); /* Runtime.halt() runs no hook that would */
    }
    ((plain_native *)halt_wrapper.original)(env, class);
}

bool jfrc_shutdown_hooks_run(JNIEnv *env)
{
    static _Atomic(jclass) class;
    static _Atomic(jfieldID) field;
    if (!field) {
        jclass found = jfrc_java_class(env, halt_wrapper.class_name);
        class = (*env)->NewGlobalRef(env, found);
        field = class ? (*env)->GetStaticFieldID(env, class, "currentRunningHook", "I") : NULL;
        (*env)->DeleteLocalRef(env, found);
    }
    /* Until then it is -1, or 0 in older updates of JDK 8. The application's hooks are at 1. */
    return !jfrc_java_failed(env) && field && (*env)->GetStaticIntField(env, class, field) > 0;
}

void jfrc_shutdown_check(JNIEnv *env)
{
    if (sees_exits && !has_told_of_shutdown && jfrc_shutdown_hooks_run(env))
        submit_shutdown(jfrc_pending_create(&shutdown_type, jfrc_clock_ticks()),
                        "No remaining non-daemon Java threads");
}

const char *jfrc_shutdown_guard_exits(JNIEnv *env)
{
    guards_exits = true;
    return jfrc_method_wrapper_turn(env, &halt_wrapper, true);
}

static const char *turn_shutdown(JNIEnv *env, bool on)
{
    const char *obstacle = jfrc_method_wrapper_turn(env, &halt_wrapper, on || guards_exits);
    sees_exits = on && !obstacle;
    return obstacle;
}

const struct jfrc_source jfrc_shutdown_source = {JFRC_TYPES(&shutdown_type), turn_shutdown, NULL};
