/* The native half of java/Guest.java. */
#include <jni.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "jfrcore.h"

JFRC_EVENT(note, "test.Note", NULL, NULL, NULL, (string, text, NULL))

#ifdef HAS_ON_LOAD
JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM *vm, void *unused)
{
    (void)vm, (void)unused;
    return JNI_VERSION_10;
}
#endif

JNIEXPORT void JNICALL Java_Guest_note(JNIEnv *env, jclass class, jstring text)
{
    (void)class;
    const char *chars = (*env)->GetStringUTFChars(env, text, NULL);
    note_commit(chars);
    (*env)->ReleaseStringUTFChars(env, text, chars);
}

JNIEXPORT void JNICALL Java_Guest_noteInCriticalRegion(JNIEnv *env, jclass class, jbyteArray array,
                                                       jboolean prepares)
{
    (void)class;
    if (prepares)
        jfrc_thread_prepare();
    void *data = (*env)->GetPrimitiveArrayCritical(env, array, NULL);
    note_commit(prepares ? "prepared" : "on a prepared carrier");
    (*env)->ReleasePrimitiveArrayCritical(env, array, data, JNI_ABORT);
}

static void on_timer(int signal)
{
    (void)signal;
    note_commit("handler"); /* NOLINT(bugprone-signal-handler,cert-sig30-c) */
}

JNIEXPORT void JNICALL Java_Guest_noteInHandlers(JNIEnv *env, jclass class)
{
    (void)env, (void)class;
    jfrc_thread_prepare();
    sigaction(SIGRTMIN + 5, &(struct sigaction){.sa_handler = on_timer, .sa_flags = SA_RESTART}, NULL);
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGRTMIN + 5};
    event._sigev_un._tid = gettid();
    timer_t timer;
    timer_create(CLOCK_MONOTONIC, &event, &timer);
    timer_settime(timer, 0, &(struct itimerspec){{0, 1000000}, {0, 1000000}}, NULL);
}

static bool blocks_urgent_signal(void)
{
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    return sigismember(&mask, SIGURG);
}

static void *attach_with_signals_blocked(void *context)
{
    JavaVM *vm = context;
    JNIEnv *env;
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, NULL);
    (*vm)->AttachCurrentThread(vm, (void **)&env, NULL);
    bool was_reachable = !blocks_urgent_signal();
    (*vm)->DetachCurrentThread(vm);
    return was_reachable && blocks_urgent_signal() ? context : NULL;
}

JNIEXPORT jboolean JNICALL Java_Guest_isSampledOnlyWhileAttached(JNIEnv *env, jclass class)
{
    (void)class;
    JavaVM *vm;
    pthread_t thread;
    void *result = NULL;
    (*env)->GetJavaVM(env, &vm);
    return pthread_create(&thread, NULL, attach_with_signals_blocked, (void *)vm) == 0 &&
           pthread_join(thread, &result) == 0 && result;
}

/* If so, HotSpot's report of a crash there would go into the parent's recording. */
JNIEXPORT jboolean JNICALL Java_Guest_doesAChildShareOurFile(JNIEnv *env, jclass class)
{
    (void)env, (void)class;
    pid_t child = fork();
    for (int fd = 0; child == 0; fd++) {
        char name[32], target[64] = "";
        snprintf(name, sizeof name, "/proc/self/fd/%d", fd);
        if (fd == 900 || (readlink(name, target, sizeof target - 1) > 0 && strstr(target, "memfd:jfrcore")))
            _exit(fd != 900);
    }
    int status = -1;
    return waitpid(child, &status, 0) != child || status != 0;
}

/* NOLINTBEGIN(*vfork*,*Vfork*): programs do so all the same */
JNIEXPORT jboolean JNICALL Java_Guest_abortInABorrowingChild(JNIEnv *env, jclass class)
{
    (void)env, (void)class;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    pid_t child = vfork();
    if (child == 0)
        _exit(kill(getpid(), SIGABRT));
    int status = 0;
    return waitpid(child, &status, 0) == child && WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT;
}
/* NOLINTEND(*vfork*,*Vfork*) */
