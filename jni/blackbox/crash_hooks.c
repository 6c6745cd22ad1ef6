/*
 * How we learn of a crash. SIGSEGV and its like stay the VM's, which needs them in normal running. When one
 * is fatal, or it finds a fault of its own, it writes its report and calls the "abort" hook of the invocation
 * API. Then it ends in abort() or, with -XX:-CreateCoredumpOnCrash, in _exit(). So we take that hook, and
 * SIGABRT, which the VM neither handles nor checks. The signal also covers an abort() in native code.
 */
#include "jni/blackbox/crash_hooks.h"

#include <pthread.h>
#include <signal.h>

#include "jfr/blackbox/crash.h"
#include "jfr/log.h"
#include "jfr/recorder/symbols.h"
#include "jfr_jni.h"
#include "jfr_vm.h"
#include "jni/java.h"
#include "jni/jvm.h"

/* Only the VM's creator can set it through the API. This is Arguments::_abort_hook, in all our JDKs. */
#define HOOK_SYMBOL "_ZN9Arguments11_abort_hookE"

typedef void JNICALL abort_hook(void);

static pthread_once_t once = PTHREAD_ONCE_INIT;
static struct sigaction earlier_action;
static abort_hook *earlier_hook;

static void JNICALL on_vm_abort(void)
{
    jfr_vm_on_vm_shutdown(true, false);
    if (earlier_hook)
        earlier_hook();
}

/* The signal stays blocked until we return, and then meets whatever it would have met without us. */
static void on_abort_signal(int number)
{
    jfr_vm_on_vm_shutdown(true, false); /* NOLINT(bugprone-signal-handler) */
    sigaction(number, &earlier_action, NULL);
    raise(number);
}

static void install(void)
{
    if (sigaction(SIGABRT, NULL, &earlier_action) == 0 && earlier_action.sa_handler != SIG_IGN)
        sigaction(SIGABRT, &(struct sigaction){.sa_handler = on_abort_signal}, &earlier_action);

    /* The invocation API's table of functions lies in the VM's library, whatever that is called. */
    abort_hook **hook = jfrc_symbols_find_variable(*jfrc_jvm_if_ready()->vm, HOOK_SYMBOL, sizeof *hook);
    if (hook) {
        earlier_hook = *hook;
        *hook = on_vm_abort;
    } else {
        jfrc_log(JFRC_LOG_INFO,
                 "this VM has no symbols: with -XX:-CreateCoredumpOnCrash, a crash leaves no dump");
    }
}

void jfrc_crash_hooks_update(JNIEnv *env)
{
    pthread_once(&once, install);
    jstring path = jfr_get_dump_path(env, NULL);
    struct jfrc_text directory = jfrc_java_text(env, jfrc_java_failed(env) ? NULL : path);
    if (directory.length > 0)
        jfrc_crash_set_directory(directory.data);
    jfrc_text_free(directory);
    (*env)->DeleteLocalRef(env, path);
}
