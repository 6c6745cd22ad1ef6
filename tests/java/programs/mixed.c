/* The native half of MixedTest.java and ClockTest.java. */
#include <dlfcn.h>
#include <jvmti.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "jfrcore.h"

/* clang-format off */
JFRC_EVENT(step, "c.Step", "C Step", "Test/Native", "From C", (int32, number, "Number"), (string, text, NULL),
           (bytes, size, NULL), (fraction, share, NULL), (boolean, flag, NULL), (float, ratio, NULL))
/* clang-format on */

__attribute__((noinline)) static void inner_step(jint number, jint sleep_ms)
{
    uint64_t start = step_begin();
    if (sleep_ms > 0)
        usleep((useconds_t)sleep_ms * 1000);
    step_end(start, number, "\xf0\x9f\x9a\x80", 1024, 0.5, true, 1.5F);
}

__attribute__((constructor)) static void step_if_copy(void)
{
    static char here;
    Dl_info self;
    if (dladdr(&here, &self) && strstr(self.dli_fname, "libcopy.so"))
        inner_step(1, 0);
}

JNIEXPORT jint JNICALL Java_MixedTest_step(JNIEnv *env, jclass class, jint number, jint sleep_ms)
{
    (void)env, (void)class;
    inner_step(number, sleep_ms);
    return number;
}

JNIEXPORT void JNICALL Java_MixedTest_stepWhileThrowing(JNIEnv *env, jclass class)
{
    (void)class;
    (*env)->ThrowNew(env, (*env)->FindClass(env, "java/lang/ArithmeticException"), "kept");
    inner_step(0, 0);
}

static void commit_new_type(const char *name)
{
    struct jfrc_event_type *type;
    if (jfrc_event_declare(
            &(struct jfrc_event_def){.struct_size = sizeof(struct jfrc_event_def), .name = name}, &type) ==
        JFRC_OK)
        jfrc_event_commit(type, 0, NULL, 0);
}

static void *run_foreign(void *unused)
{
    (void)unused;
    pthread_setname_np(pthread_self(), "foreign");
    commit_new_type("c.Late");
    inner_step(0, 0);
    return NULL;
}

JNIEXPORT void JNICALL Java_MixedTest_stepOnForeignThread(JNIEnv *env, jclass class)
{
    (void)env, (void)class;
    pthread_t thread;
    pthread_create(&thread, NULL, run_foreign, NULL);
    pthread_join(thread, NULL);
}

JNIEXPORT void JNICALL Java_MixedTest_commitNewType(JNIEnv *env, jclass class)
{
    (void)env, (void)class;
    commit_new_type("c.New");
}

static void *run_small(void *unused)
{
    (void)unused;
    commit_new_type("c.Small");
    return NULL;
}

JNIEXPORT void JNICALL Java_MixedTest_commitOnSmallStack(JNIEnv *env, jclass class, jint bytes)
{
    (void)env, (void)class;
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, (size_t)bytes);
    pthread_create(&thread, &attributes, run_small, NULL);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
}

/* The monitor's holder waits for the commit, as it may for a constructor that has the dynamic linker's lock.
 */
JNIEXPORT void JNICALL Java_MixedTest_commitWhileTheFrontEndIsLocked(JNIEnv *env, jclass class)
{
    jclass type = (*env)->FindClass(env, "jdk/jfr/internal/MetadataRepository");
    jobject repository = (*env)->CallStaticObjectMethod(
        env, type,
        (*env)->GetStaticMethodID(env, type, "getInstance", "()Ljdk/jfr/internal/MetadataRepository;"));
    (*env)->MonitorEnter(env, repository);
    Java_MixedTest_commitOnSmallStack(env, class, 1 << 20);
    (*env)->MonitorExit(env, repository);
}

static void JNICALL delay_dynamic_event(jvmtiEnv *jvmti, JNIEnv *env, jthread thread, jclass class)
{
    (void)env, (void)thread;
    char *signature;
    (*jvmti)->GetClassSignature(jvmti, class, &signature, NULL);
    if (strstr(signature, "DynamicEvent"))
        usleep(500 * 1000);
    (*jvmti)->Deallocate(jvmti, (unsigned char *)signature);
}

/* Together they take longer than a commit waits for a thread that stands still, as hundreds of types do. */
JNIEXPORT void JNICALL Java_MixedTest_commitAfterSlowTypes(JNIEnv *env, jclass class)
{
    JavaVM *vm;
    jvmtiEnv *jvmti;
    (*env)->GetJavaVM(env, &vm);
    (*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_2);
    (*jvmti)->SetEventCallbacks(jvmti, &(jvmtiEventCallbacks){.ClassPrepare = delay_dynamic_event},
                                sizeof(jvmtiEventCallbacks));
    (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_CLASS_PREPARE, NULL);
    for (int i = 0; i < 10; i++) {
        char name[16];
        struct jfrc_event_type *type;
        snprintf(name, sizeof name, "c.Slow%d", i);
        jfrc_event_declare(
            &(struct jfrc_event_def){.struct_size = sizeof(struct jfrc_event_def), .name = name}, &type);
    }
    Java_MixedTest_commitNewType(env, class);
}

static jvmtiEnv *entry_watcher;

/* The capability can be had only now. */
JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *unused)
{
    (void)options, (void)unused;
    (*vm)->GetEnv(vm, (void **)&entry_watcher, JVMTI_VERSION_1_2);
    return (jint)(*entry_watcher)
        ->AddCapabilities(entry_watcher, &(jvmtiCapabilities){.can_generate_method_entry_events = 1});
}

static void JNICALL on_method_entry(jvmtiEnv *jvmti, JNIEnv *env, jthread thread, jmethodID method)
{
    (void)jvmti, (void)env, (void)thread, (void)method;
    commit_new_type("c.Entry");
}

JNIEXPORT void JNICALL Java_MixedTest_commitAtEntries(JNIEnv *env, jclass class, jobject thread, jboolean on)
{
    (void)env, (void)class;
    (*entry_watcher)
        ->SetEventCallbacks(entry_watcher, &(jvmtiEventCallbacks){.MethodEntry = on_method_entry},
                            sizeof(jvmtiEventCallbacks));
    (*entry_watcher)
        ->SetEventNotificationMode(entry_watcher, on ? JVMTI_ENABLE : JVMTI_DISABLE, JVMTI_EVENT_METHOD_ENTRY,
                                   thread);
}

static _Atomic pthread_t reallocating_thread, allocating_thread;

JNIEXPORT void JNICALL Java_MixedTest_commitInRealloc(JNIEnv *env, jclass class)
{
    (void)env, (void)class;
    reallocating_thread = pthread_self();
}

JNIEXPORT void JNICALL Java_MixedTest_commitInMalloc(JNIEnv *env, jclass class)
{
    (void)env, (void)class;
    allocating_thread = pthread_self();
}

/* If this library is preloaded, each of jfrcore's calls is the first to use a type. */
static void commit_in_allocation(_Atomic pthread_t *thread, const void *return_address)
{
    static int count;
    Dl_info caller;
    if (pthread_equal(*thread, pthread_self()) && count < 20 && dladdr(return_address, &caller) &&
        strstr(caller.dli_fname, "libjfrcore")) {
        char name[32];
        snprintf(name, sizeof name, "c.Allocation%d", count++);
        *thread = 0;
        commit_new_type(name);
        *thread = pthread_self();
    }
}

JNIEXPORT void *realloc(void *ptr, size_t size)
{
    static void *(*_Atomic next)(void *, size_t);
    if (!next)
        next = dlsym(RTLD_NEXT, "realloc");
    commit_in_allocation(&reallocating_thread, __builtin_return_address(0));
    return next(ptr, size);
}

JNIEXPORT void *malloc(size_t size)
{
    static void *(*_Atomic next)(size_t);
    if (!next)
        next = dlsym(RTLD_NEXT, "malloc");
    commit_in_allocation(&allocating_thread, __builtin_return_address(0));
    return next(size);
}

static pthread_mutex_t log_lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local bool holds_log_lock;
static _Atomic bool has_logged;

static void log_under_lock(void *context, enum jfrc_log_level level, const char *message)
{
    (void)context, (void)level;
    if (holds_log_lock) /* sooner than a deadlock */
        _exit(3);
    pthread_mutex_lock(&log_lock);
    fprintf(stderr, "%s\n", message);
    pthread_mutex_unlock(&log_lock);
    has_logged = true;
}

JNIEXPORT jboolean JNICALL Java_MixedTest_hasLogged(JNIEnv *env, jclass class)
{
    (void)env, (void)class;
    return has_logged;
}

static void JNICALL on_collection(jvmtiEnv *jvmti)
{
    (void)jvmti;
    struct jfrc_event_type *type = NULL;
    jfrc_event_declare(
        &(struct jfrc_event_def){.struct_size = sizeof(struct jfrc_event_def), .name = "c.Collection"},
        &type);
    pthread_mutex_lock(&log_lock);
    holds_log_lock = true;
    jfrc_event_commit(type, 0, NULL, 0);
    holds_log_lock = false;
    pthread_mutex_unlock(&log_lock);
}

/* The callback comes on a thread of the VM's that is no Java thread. */
JNIEXPORT void JNICALL Java_MixedTest_commitInCollections(JNIEnv *env, jclass class)
{
    (void)class;
    JavaVM *vm;
    jvmtiEnv *jvmti;
    jfrc_set_log(JFRC_LOG_WARNING, log_under_lock, NULL);
    (*env)->GetJavaVM(env, &vm);
    (*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_2);
    (*jvmti)->AddCapabilities(jvmti, &(jvmtiCapabilities){.can_generate_garbage_collection_events = 1});
    (*jvmti)->SetEventCallbacks(jvmti, &(jvmtiEventCallbacks){.GarbageCollectionStart = on_collection},
                                sizeof(jvmtiEventCallbacks));
    (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_GARBAGE_COLLECTION_START, NULL);
}

static JavaVM *the_vm;
static jclass test_class;
static _Thread_local bool is_visitor;

static void commit_in_java(JNIEnv *env)
{
    (*env)->CallStaticVoidMethod(env, test_class,
                                 (*env)->GetStaticMethodID(env, test_class, "javaStep", "()V"));
    (*env)->ExceptionClear(env);
}

static void JNICALL on_thread_end(jvmtiEnv *jvmti, JNIEnv *env, jthread thread)
{
    (void)jvmti, (void)thread;
    if (is_visitor)
        commit_in_java(env);
}

static void *attach_twice(void *unused)
{
    (void)unused;
    is_visitor = true;
    for (int i = 0; i < 2; i++) {
        JNIEnv *env;
        (*the_vm)->AttachCurrentThread(the_vm, (void **)&env, NULL);
        commit_in_java(env);
        (*the_vm)->DetachCurrentThread(the_vm);
    }
    return NULL;
}

static void log_in_vm(void *context, enum jfrc_log_level level, const char *message)
{
    (void)context, (void)level;
    JNIEnv *env;
    (*the_vm)->AttachCurrentThread(the_vm, (void **)&env, NULL);
    fprintf(stderr, "attached: %s\n", message);
    (*the_vm)->DetachCurrentThread(the_vm);
}

static void *cause_a_message(void *unused)
{
    jfrc_set_log(JFRC_LOG_WARNING, log_in_vm, NULL);
    jfrc_event_set_enabled(NULL, true);
    jfrc_set_log(JFRC_LOG_WARNING, NULL, NULL);
    return unused;
}

JNIEXPORT void JNICALL Java_MixedTest_attachInLogFunction(JNIEnv *env, jclass class)
{
    (void)class;
    pthread_t thread;
    (*env)->GetJavaVM(env, &the_vm);
    pthread_create(&thread, NULL, cause_a_message, NULL);
    pthread_join(thread, NULL);
}

/* As an agent would whose callback comes after jfrcore's. */
JNIEXPORT void JNICALL Java_MixedTest_attachTwiceAndCommitAtEachEnd(JNIEnv *env, jclass class)
{
    jvmtiEnv *jvmti;
    pthread_t thread;
    test_class = (*env)->NewGlobalRef(env, class);
    (*env)->GetJavaVM(env, &the_vm);
    (*the_vm)->GetEnv(the_vm, (void **)&jvmti, JVMTI_VERSION_1_2);
    (*jvmti)->SetEventCallbacks(jvmti, &(jvmtiEventCallbacks){.ThreadEnd = on_thread_end},
                                sizeof(jvmtiEventCallbacks));
    (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_THREAD_END, NULL);
    pthread_create(&thread, NULL, attach_twice, NULL);
    pthread_join(thread, NULL);
    (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_DISABLE, JVMTI_EVENT_THREAD_END, NULL);
}

static void leave_at_once(void)
{
    _exit(0);
}

/* Returns the status of a child whose thread ends. */
JNIEXPORT jint JNICALL Java_MixedTest_forkAndEndThread(JNIEnv *env, jclass class)
{
    (void)env, (void)class;
    int status = -1;
    pid_t child = fork();
    if (child == 0) {
        signal(SIGSEGV, SIG_DFL);
        atexit(leave_at_once);
        pthread_exit(NULL);
    }
    waitpid(child, &status, 0);
    return status;
}

/* For java.lang.foreign. */
JNIEXPORT void mixed_step(jint number)
{
    inner_step(number, 0);
}

static atomic_int exit_stage;

static void await_stage(int stage)
{
    while (exit_stage < stage)
        usleep(1000);
}

static void await_last_step(void)
{
    exit_stage = 2;
    await_stage(3);
}

JNIEXPORT void JNICALL Java_MixedTest_stepAtExit(JNIEnv *env, jclass class)
{
    (void)env, (void)class;
    atexit(await_last_step);
    exit_stage = 1;
    await_stage(2);
    inner_step(0, 0);
    exit_stage = 3;
}

JNIEXPORT void JNICALL Java_MixedTest_awaitStepper(JNIEnv *env, jclass class)
{
    (void)env, (void)class;
    await_stage(1);
}

JNIEXPORT jboolean JNICALL Java_MixedTest_isEnabled(JNIEnv *env, jclass class)
{
    (void)env, (void)class;
    return step_enabled();
}

JNIEXPORT jlong JNICALL Java_ClockTest_ticks(JNIEnv *env, jclass class)
{
    (void)env, (void)class;
    return (jlong)jfrc_ticks();
}

JNIEXPORT void JNICALL Java_ClockTest_stepSince(JNIEnv *env, jclass class, jlong ticks, jint number)
{
    (void)env, (void)class;
    if (ticks)
        step_end((uint64_t)ticks, number, "", 0, 0, false, 0);
    else
        step_commit(number, "", 0, 0, false, 0);
}
