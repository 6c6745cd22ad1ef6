/*
 * embedder LIBJVM JVM_OPTION...: runs Victim.java in a program that has an abort hook and a handler of
 * SIGABRT of its own. Each says whether the crash dump was there when it ran.
 * If the last option is -Dsmall.stack, the handler has an alternate stack with little to spare. If it is
 * -Draise.again, the handler lets the signal end the process. If it is -Dexit.meanwhile, there is no handler,
 * and a thread calls exit() as soon as a dump has begun. If it is -Dsuspend, there is none either, and the
 * signal is open only in one thread's sigsuspend().
 */
#include <dlfcn.h>
#include <jni.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_OPTIONS = 16
};

static char dump_path[64];

static void say(const char *text)
{
    if (write(STDOUT_FILENO, text, strlen(text)) < 0)
        _exit(EXIT_FAILURE);
}

/* HotSpot 25 makes an empty file of that name as it begins its report. */
static bool has_dump(void)
{
    struct stat status;
    return stat(dump_path, &status) == 0 && status.st_size > 0;
}

static void JNICALL on_vm_abort(void)
{
    say(has_dump() ? "hook after the dump\n" : "hook before the dump\n");
}

static void on_signal(int number)
{
    (void)number;
    say(has_dump() ? "signal after the dump\n" : "signal before the dump\n");
}

static void raise_again(int number)
{
    signal(number, SIG_DFL);
    raise(number);
}

static void *exit_meanwhile(void *unused)
{
    char temporary[sizeof dump_path + 32];
    sprintf(temporary, "%s.crash-%d.part", dump_path, (int)getpid());
    while (access(temporary, F_OK) != 0)
        usleep(100);
    exit(EXIT_SUCCESS);
    return unused;
}

static void *suspend(void *unused)
{
    sigset_t others;
    sigfillset(&others);
    sigdelset(&others, SIGABRT);
    sigsuspend(&others);
    _exit(EXIT_SUCCESS);
    return unused;
}

static void take_only_in_sigsuspend(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGABRT);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    signal(SIGABRT, SIG_DFL);
    pthread_create(&(pthread_t){0}, NULL, suspend, NULL);
}

static void use_small_stack(void)
{
    const size_t page = (size_t)getpagesize(), frame_bytes = getauxval(AT_MINSIGSTKSZ);
    const size_t bytes = (frame_bytes ? frame_bytes : 5120) + 4096;
    char *guard = mmap(NULL, page + bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(guard, page, PROT_NONE);
    sigaltstack(&(stack_t){.ss_sp = guard + page, .ss_size = bytes}, NULL);
    sigaction(SIGABRT, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART | SA_ONSTACK},
              NULL);
}

int main(int argc, char **argv)
{
    sprintf(dump_path, "hs_err_pid%d.jfr", getpid());
    sigaction(SIGABRT, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL);
    if (strcmp(argv[argc - 1], "-Dsmall.stack") == 0)
        use_small_stack();
    if (strcmp(argv[argc - 1], "-Draise.again") == 0)
        signal(SIGABRT, raise_again);
    if (strcmp(argv[argc - 1], "-Dexit.meanwhile") == 0) {
        signal(SIGABRT, SIG_DFL);
        pthread_create(&(pthread_t){0}, NULL, exit_meanwhile, NULL);
    }
    if (strcmp(argv[argc - 1], "-Dsuspend") == 0)
        take_only_in_sigsuspend();

    JavaVMOption options[MAX_OPTIONS] = {{"abort", (void *)on_vm_abort}};
    int count = 1;
    for (; count + 1 < argc && count < MAX_OPTIONS; count++)
        options[count].optionString = argv[count + 1];
    jint (*create)(JavaVM **, JNIEnv **, JavaVMInitArgs *) =
        dlsym(dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL), "JNI_CreateJavaVM");
    JavaVM *vm;
    JNIEnv *env;
    if (!create || create(&vm, &env, &(JavaVMInitArgs){JNI_VERSION_10, count, options, JNI_FALSE}))
        return EXIT_FAILURE;

    jobjectArray arguments = (*env)->NewObjectArray(env, 2, (*env)->FindClass(env, "java/lang/String"),
                                                    (*env)->NewStringUTF(env, "none"));
    (*env)->SetObjectArrayElement(env, arguments, 1, (*env)->NewStringUTF(env, "1000"));
    jclass class = (*env)->FindClass(env, "Victim");
    (*env)->CallStaticVoidMethod(
        env, class, (*env)->GetStaticMethodID(env, class, "main", "([Ljava/lang/String;)V"), arguments);
    (*env)->ExceptionDescribe(env);
    return EXIT_FAILURE;
}
