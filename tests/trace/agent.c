/* An agent to be traced. It calls JVMTI from the awkward places, and says what it saw itself. */
#include <dlfcn.h>
#include <errno.h>
#include <jvmti.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#define UNUSED __attribute__((unused))

/* JDK 17's jvmti.h lacks these. */
enum {
    CLEAR_ALL_FRAME_POPS = 67,
    SUSPEND_ALL_VIRTUAL_THREADS = 118,
    RESUME_ALL_VIRTUAL_THREADS = 119,
    VIRTUAL_THREAD_START = 87,
    VIRTUAL_THREAD_MOUNT = 48,
    VIRTUAL_THREADS_CAPABILITY = 44,
};
typedef jvmtiError on_thread(jvmtiEnv *jvmti, jthread thread);
typedef jvmtiError on_threads(jvmtiEnv *jvmti, jint count, const jthread *threads);

static jvmtiEnv *agent;
static jrawMonitorID monitor;
static atomic_int collections, visited, virtual_threads, mounts;

static void *slot(int number)
{
    return ((void *const *)*agent)[number - 1];
}

static void count(atomic_int *counter)
{
    (*agent)->RawMonitorEnter(agent, monitor);
    ++*counter;
    (*agent)->RawMonitorExit(agent, monitor);
}

static void JNICALL on_collection(jvmtiEnv *jvmti UNUSED)
{
    count(&collections);
}

static void JNICALL on_virtual_thread(jvmtiEnv *jvmti UNUSED, JNIEnv *env UNUSED, jthread thread UNUSED)
{
    count(&virtual_threads);
}

static void JNICALL on_mount(jvmtiEnv *jvmti UNUSED, ...)
{
    count(&mounts);
}

static void JNICALL on_free(jvmtiEnv *jvmti, jlong tag UNUSED)
{
    (*jvmti)->GetTime(jvmti, &(jlong){0});
}

static void JNICALL on_prepare(jvmtiEnv *jvmti UNUSED, JNIEnv *env UNUSED, jthread thread UNUSED,
                               jclass class UNUSED)
{
}

static void JNICALL on_class_file(jvmtiEnv *jvmti UNUSED, JNIEnv *env UNUSED, jclass redefined UNUSED,
                                  jobject loader UNUSED, const char *name UNUSED, jobject domain UNUSED,
                                  jint size UNUSED, const unsigned char *data UNUSED, jint *new_size UNUSED,
                                  unsigned char **new_data UNUSED)
{
}

/* Hears of classes from the VM's first moments on, and of those that a recording retransforms. */
static jint watch_classes(void)
{
    const jvmtiCapabilities capabilities = {.can_generate_early_vmstart = 1,
                                            .can_generate_early_class_hook_events = 1,
                                            .can_generate_all_class_hook_events = 1,
                                            .can_retransform_classes = 1};
    const jvmtiEventCallbacks callbacks = {.ClassFileLoadHook = on_class_file, .ClassPrepare = on_prepare};
    return (*agent)->AddCapabilities(agent, &capabilities) ||
           (*agent)->SetEventCallbacks(agent, &callbacks, sizeof callbacks) ||
           (*agent)->SetEventNotificationMode(agent, JVMTI_ENABLE, JVMTI_EVENT_CLASS_PREPARE, NULL) ||
           (*agent)->SetEventNotificationMode(agent, JVMTI_ENABLE, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, NULL);
}

static jint JNICALL on_object(jlong class_tag UNUSED, jlong size UNUSED, jlong *tag UNUSED,
                              jint length UNUSED, void *context UNUSED)
{
    count(&visited);
    return 0;
}

static void *call_unattached(void *unused)
{
    pthread_setname_np(pthread_self(), "outsider");
    (*agent)->GetFrameCount(agent, NULL, &(jint){0});
    return unused;
}

static void call_later_functions(void)
{
    if (slot(CLEAR_ALL_FRAME_POPS))
        ((on_thread *)slot(CLEAR_ALL_FRAME_POPS))(agent, NULL);
    if (slot(SUSPEND_ALL_VIRTUAL_THREADS)) {
        ((on_threads *)slot(SUSPEND_ALL_VIRTUAL_THREADS))(agent, 0, NULL);
        ((on_threads *)slot(RESUME_ALL_VIRTUAL_THREADS))(agent, 0, NULL);
    }
}

/* Ends by throwing what it was given, which is pending during the last calls. */
JNIEXPORT void JNICALL Java_Traced_exercise(JNIEnv *env, jclass class, jthrowable exception)
{
    jvmtiFrameInfo frames[4];
    (*agent)->GetStackTrace(agent, NULL, 0, 4, frames, &(jint){0});
    (*agent)->GetThreadState(agent, NULL, &(jint){0});
    (*agent)->GetFieldModifiers(agent, class, (*env)->GetStaticFieldID(env, class, "seen", "I"), &(jint){0});
    (*agent)->GetClassStatus(agent, exception, &(jint){0});
    (*agent)->GetFrameCount(agent, NULL, NULL);
    (*agent)->GetSystemProperty(agent, "no\nsuch\x1b", &(char *){NULL});
    (*agent)->SetTag(agent, exception, 7);
    (*agent)->IterateThroughHeap(agent, JVMTI_HEAP_FILTER_UNTAGGED, NULL,
                                 &(jvmtiHeapCallbacks){.heap_iteration_callback = on_object}, NULL);
    jstring garbage = (*env)->NewStringUTF(env, "garbage");
    (*agent)->SetTag(agent, garbage, 8);
    (*env)->DeleteLocalRef(env, garbage);
    (*agent)->ForceGarbageCollection(agent);
    call_later_functions();
    pthread_t outsider;
    if (pthread_create(&outsider, NULL, call_unattached, NULL) == 0)
        pthread_join(outsider, NULL);

    (*env)->Throw(env, exception);
    (*agent)->GetTag(agent, exception, &(jlong){0});
    errno = EDOM;
    (*agent)->GetTime(agent, &(jlong){0});
    printf("errno %s\n", errno == EDOM ? "kept" : "lost");
}

JNIEXPORT void JNICALL Java_Traced_finish(JNIEnv *env UNUSED, jclass class UNUSED)
{
    (*agent)->SetEventNotificationMode(agent, JVMTI_DISABLE, JVMTI_EVENT_GARBAGE_COLLECTION_START, NULL);
    printf("collections %d, visited %d, virtual threads %d, mounted %d\n", collections, visited,
           virtual_threads, mounts > 0);
    fflush(stdout);
}

static const char *library_of(void *function)
{
    Dl_info info;
    return dladdr(function, &info) ? basename(info.dli_fname) : "?";
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved UNUSED)
{
    if ((*vm)->GetEnv(vm, (void **)&agent, JVMTI_VERSION_1_2) != JNI_OK)
        return JNI_ERR;
    if (options && strcmp(options, "classes") == 0)
        return watch_classes();
    int own = 0;
    for (int number = 1; number <= 156; number++)
        own += slot(number) && strcmp(library_of(slot(number)), "libjvm.so") == 0;
    printf("GetEnv is in %s; %s of the table is the VM's\n", library_of((void *)(*vm)->GetEnv),
           own == 0    ? "none"
           : own < 148 ? "some"
                       : "all");
    fflush(stdout);

    bool has_virtual_threads = slot(SUSPEND_ALL_VIRTUAL_THREADS) != NULL;
    jvmtiCapabilities capabilities = {.can_tag_objects = 1,
                                      .can_suspend = 1,
                                      .can_generate_garbage_collection_events = 1,
                                      .can_generate_object_free_events = 1};
    ((unsigned char *)&capabilities)[VIRTUAL_THREADS_CAPABILITY / 8] |= has_virtual_threads
                                                                        << VIRTUAL_THREADS_CAPABILITY % 8;
    union {
        jvmtiEventCallbacks named;
        void *slots[VIRTUAL_THREAD_START + 1 - JVMTI_MIN_EVENT_TYPE_VAL];
    } callbacks = {.named = {.GarbageCollectionStart = on_collection, .ObjectFree = on_free}};
    callbacks.slots[VIRTUAL_THREAD_START - JVMTI_MIN_EVENT_TYPE_VAL] = (void *)on_virtual_thread;
    (*agent)->CreateRawMonitor(agent, "counters", &monitor);
    (*agent)->AddCapabilities(agent, &capabilities);
    (*agent)->SetEventCallbacks(agent, &callbacks.named, sizeof callbacks);
    (*agent)->SetEventNotificationMode(agent, JVMTI_ENABLE, JVMTI_EVENT_GARBAGE_COLLECTION_START, NULL);
    (*agent)->SetEventNotificationMode(agent, JVMTI_ENABLE, JVMTI_EVENT_OBJECT_FREE, NULL);
    (*agent)->SetEventNotificationMode(agent, JVMTI_ENABLE, JVMTI_EVENT_VM_INIT, NULL); /* with no callback */
    (*agent)->GetAllThreads(agent, &(jint){0}, &(jthread *){NULL});
    if (has_virtual_threads) {
        (*agent)->SetEventNotificationMode(agent, JVMTI_ENABLE, (jvmtiEvent)VIRTUAL_THREAD_START, NULL);
        (*agent)->SetExtensionEventCallback(agent, VIRTUAL_THREAD_MOUNT, on_mount);
        (*agent)->SetEventNotificationMode(agent, JVMTI_ENABLE, (jvmtiEvent)VIRTUAL_THREAD_MOUNT, NULL);
    }
    return JNI_OK;
}
