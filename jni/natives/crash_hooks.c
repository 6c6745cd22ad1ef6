/*
 * How we learn of a crash. SIGSEGV and its like stay the VM's, which needs them in normal running. When one
 * is fatal, or it finds a fault of its own, it writes its report and calls the "abort" hook of the invocation
 * API. Then it ends in abort() or, with -XX:-CreateCoredumpOnCrash, in _exit(). So we take SIGABRT,
 * which the VM neither handles nor checks, and which also covers an abort() in native code. We take the hook
 * only where there will be no signal, since with a hook the VM no longer ends a report that hangs.
 */
#include "jni/natives/crash_hooks.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "jfr/blackbox/box.h"
#include "jfr/blackbox/crash.h"
#include "jfr/blackbox/fatal_signals.h"
#include "jfr/sampler/handler.h"
#include "jfr_jni.h"
#include "jfr_vm.h"
#include "jni/events/merge/merge.h"
#include "jni/hotspot/crash_report.h"
#include "jni/hotspot/flags.h"
#include "jni/hotspot/process.h"
#include "jni/java/java.h"
#include "jni/jdk/jvm.h"
#include "os/fork.h"
#include "os/log.h"
#include "os/time.h"

enum {
    DUMP_STACK_BYTES = 8 << 10, /* it takes about 5 KiB, and the dynamic linker may bind a call */
    DUMPING_SECONDS = 180,
    DYING_SECONDS = 2,
};

static pthread_once_t once = PTHREAD_ONCE_INIT;
static struct sigaction earlier_action;
static jfrc_abort_hook *earlier_hook;
static pid_t jvms_process;

/* We run on the alternate stack if the earlier handler did, and that may be sized for it alone. */
static bool has_stack(void)
{
    stack_t stack;
    return sigaltstack(NULL, &stack) != 0 || !(stack.ss_flags & SS_ONSTACK) ||
           (uintptr_t)__builtin_frame_address(0) - (uintptr_t)stack.ss_sp >= DUMP_STACK_BYTES;
}

static void dump(int last_signal)
{
    if (!jfrc_is_this_process(jvms_process)) { /* a child of vfork() would use up its parent's one dump */
        jfrc_box_note_crash(last_signal);      /* in a box of the child's own */
        return;
    }
    if (!has_stack()) {
        jfrc_box_note_crash(last_signal);
        jfrc_log_last_words("no crash dump is written, ", "since the program's signal stack is too small");
        return;
    }
    bool was_blocked = jfrc_handler_change_mask(SIG_BLOCK); /* that stack has no room for a sample too */
    int first_signal = jfrc_box_directory() ? jfrc_crash_report_signal() : 0;
    jfrc_box_note_crash(first_signal ? first_signal : last_signal);
    jfrc_merge_on_crash();
    jfr_vm_on_vm_shutdown(true, false);
    if (!was_blocked)
        jfrc_handler_change_mask(SIG_UNBLOCK);
}

static void JNICALL on_vm_abort(void)
{
    dump(0);
    if (earlier_hook)
        earlier_hook();
}

static _Atomic pid_t dying_process;
static _Atomic pthread_t dying_thread;
static _Atomic uint64_t dying_until_ns;

static void expect_death(uint64_t seconds)
{
    dying_until_ns = jfrc_monotonic_ns() + seconds * JFRC_NS_PER_SECOND;
    dying_thread = pthread_self();
    dying_process = getpid();
}

/* Other threads run on during the dump, and their exit() must not pass an abort off as a good end. */
__attribute__((destructor)) static void await_death(void)
{
    while (dying_process && dying_process == getpid() && !pthread_equal(dying_thread, pthread_self()) &&
           jfrc_monotonic_ns() < dying_until_ns)
        jfrc_sleep_until(jfrc_monotonic_ns() + JFRC_NS_PER_MS);
}

/* As a crash reporter does, once it has put the default back. */
static bool was_raised_again(int number)
{
    sigset_t pending;
    return sigpending(&pending) == 0 && sigismember(&pending, number);
}

static void on_abort_signal(int number, siginfo_t *info, void *context)
{
    int saved_errno = errno;
    const siginfo_t *details = jfrc_signal_details(number, info);
    if (earlier_action.sa_handler == SIG_DFL) {
        if (!jfrc_signal_is_harmless(details)) {
            expect_death(DUMPING_SECONDS);
            dump(number);
            expect_death(DYING_SECONDS);
            sigaction(number, &earlier_action, NULL);
            raise(number); /* it stays blocked until we return */
            jfrc_signal_keep_open(number, details, context);
        }
        errno = saved_errno;
        return;
    }
    dump(number);
    errno = saved_errno;
    jfrc_crash_survived(); /* now, since the handler may jump away */
    if (earlier_action.sa_flags & SA_SIGINFO)
        earlier_action.sa_sigaction(number, info, context);
    else
        earlier_action.sa_handler(number);
    /* abort() ends the process whatever a handler does. */
    if (details && details->si_pid != getpid() && !was_raised_again(number))
        jfrc_box_note_survival();
}

static void install(void)
{
    jvms_process = getpid();
    jfrc_crash_report_prepare();
    bool has_signal = sigaction(SIGABRT, NULL, &earlier_action) == 0 && earlier_action.sa_handler != SIG_IGN;
    if (has_signal) {
        struct sigaction action = earlier_action;
        action.sa_sigaction = on_abort_signal;
        action.sa_flags |= SA_SIGINFO | (earlier_action.sa_handler == SIG_DFL ? SA_RESTART : 0);
        struct sigaction replaced;
        if (sigaction(SIGABRT, &action, &replaced) == 0 && replaced.sa_handler != earlier_action.sa_handler) {
            sigaction(SIGABRT, &replaced, NULL); /* which another thread has just installed */
            has_signal = false;
        }
    }
    if (has_signal && jfrc_vm_flag_is_on("CreateCoredumpOnCrash"))
        return;

    jfrc_abort_hook **hook = jfrc_vm_find_abort_hook(jfrc_jvm_if_ready()->vm);
    if (hook) {
        earlier_hook = *hook;
        *hook = on_vm_abort;
    } else {
        jfrc_log(JFRC_LOG_INFO, "this VM has no symbols, so a crash that raises no SIGABRT leaves no dump");
    }
}

void jfrc_crash_hooks_update(JNIEnv *env)
{
    pthread_once(&once, install);
    jstring path = jfr_get_dump_path(env, NULL);
    struct jfrc_text directory = jfrc_java_path(env, jfrc_java_failed(env) ? NULL : path);
    if (directory.length > 0)
        jfrc_crash_set_directory(directory.data);
    jfrc_text_free(directory);
    (*env)->DeleteLocalRef(env, path);
}
