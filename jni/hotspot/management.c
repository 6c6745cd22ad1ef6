#include "jni/hotspot/management.h"

#include <pthread.h>

#include "jni/hotspot/vm_structs.h"
#include "jni/java/java.h"
#include "os/macros.h"

/* The interface is an array of functions. A VM hands it out only to a caller who names its version. */
static const struct layout {
    jint version;
    uint8_t allocated_bytes, counter, thread_cpu_ns, run;
} layouts[] = {
    {0x20010000, 11, 13, 28, 39}, /* JDK 8 */
    {0x20020000, 9, 11, 26, 37},  /* JDK 11 */
    {0x20030000, 10, 12, 27, 38}, /* JDK 17 */
    {0x20040000, 11, 13, 28, 39}, /* JDK 21 and 25 */
};

static pthread_once_t once = PTHREAD_ONCE_INIT;
static struct {
    void(JNICALL *allocated_bytes)(JNIEnv *, jlongArray java_ids, jlongArray bytes);
    jlong(JNICALL *counter)(JNIEnv *, jobject collector, jint counter);
    jlong(JNICALL *thread_cpu_ns)(JNIEnv *, jlong java_id, jboolean with_system);
    jstring(JNICALL *run)(JNIEnv *, jstring command);
} vm;

static void find_functions(void)
{
    void *const *(JNICALL * get)(jint) = jfrc_vm_symbol("JVM_GetManagement");
    for (const struct layout *layout = layouts; get && layout < layouts + JFRC_COUNT(layouts); layout++) {
        void *const *functions = get(layout->version);
        if (!functions)
            continue;
        vm.allocated_bytes = functions[layout->allocated_bytes];
        vm.counter = functions[layout->counter];
        vm.thread_cpu_ns = functions[layout->thread_cpu_ns];
        vm.run = functions[layout->run];
    }
}

static bool is_available(void)
{
    pthread_once(&once, find_functions);
    return vm.counter;
}

int64_t jfrc_management_counter(JNIEnv *env, enum jfrc_vm_counter counter)
{
    jlong value = is_available() ? vm.counter(env, NULL, (jint)counter) : -1;
    return value < 0 ? JFRC_UNKNOWN : value;
}

int64_t jfrc_management_thread_cpu_ns(JNIEnv *env, jlong java_id, bool with_system)
{
    jlong ns = is_available() ? vm.thread_cpu_ns(env, java_id, with_system) : -1;
    return ns < 0 ? JFRC_UNKNOWN : ns;
}

bool jfrc_management_allocated_bytes(JNIEnv *env, jlong *threads, jsize count)
{
    jlongArray ids = is_available() ? (*env)->NewLongArray(env, count) : NULL;
    jlongArray bytes = ids ? (*env)->NewLongArray(env, count) : NULL;
    if (jfrc_java_failed(env) || !bytes)
        return false;
    (*env)->SetLongArrayRegion(env, ids, 0, count, threads);
    for (jsize i = 0; i < count; i++)
        threads[i] = -1; /* the VM passes over a thread that has ended */
    (*env)->SetLongArrayRegion(env, bytes, 0, count, threads);
    vm.allocated_bytes(env, ids, bytes);
    if (jfrc_java_failed(env))
        return false;
    (*env)->GetLongArrayRegion(env, bytes, 0, count, threads);
    return !jfrc_java_failed(env);
}

jstring jfrc_management_run(JNIEnv *env, const char *command)
{
    jstring line = is_available() ? (*env)->NewStringUTF(env, command) : NULL;
    jstring output = line ? vm.run(env, line) : NULL;
    return jfrc_java_failed(env) ? NULL : output;
}
