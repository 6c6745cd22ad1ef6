#include "jni/events/merge/vm_exit.h"

#include "jni/events/vm/shutdown.h"
#include "jni/hotspot/method_wrapper.h"
#include "os/macros.h"

static void JNICALL halt(JNIEnv *env, jclass class, jint status);
static struct jfrc_method_wrapper wrapper = {"java/lang/Shutdown", "halt0",         "(I)V", true,
                                             "JVM_Halt",           .function = halt};

static void (*_Atomic the_before_halt)(void);
static _Atomic bool is_halting;

static void JNICALL halt(JNIEnv *env JFRC_UNUSED, jclass class JFRC_UNUSED, jint status)
{
    is_halting = true;
    the_before_halt();
    ((void(JNICALL *)(jint))wrapper.original)(status);
}

void jfrc_vm_exit_watch(JNIEnv *env, void (*before_halt)(void))
{
    the_before_halt = before_halt;
    jfrc_method_wrapper_turn(env, &wrapper, true);
    jfrc_shutdown_hooks_run(env);
}

bool jfrc_vm_exit_is_halting(void)
{
    return is_halting;
}

bool jfrc_vm_exit_has_begun(JNIEnv *env)
{
    return is_halting || jfrc_shutdown_hooks_run(env);
}
