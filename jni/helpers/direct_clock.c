#include "jni/helpers/direct_clock.h"

#include "buffers/os.h"
#include "jfr/log.h"
#include "jfr/recorder/clock.h"
#include "jni/helpers/helpers.h"
#include "jni/java.h"

#define THREAD_NAME "jfrcore-clock"

#define ABI "jdk/internal/foreign/abi/"
#define STORAGE "L" ABI "VMStorage;"
#define METHOD_TYPE "Ljava/lang/invoke/MethodType;"
#define METHOD_HANDLE "Ljava/lang/invoke/MethodHandle;"

enum {
    BUFFERS_UNTIL_BUSY = 64,
    PLACEHOLDER_STORAGE = 4, /* X86_64Architecture.StorageType */
};

static _Atomic unsigned filled_count;

static uint64_t read_clock(void)
{
    return jfrc_clock_ticks();
}

static jobject constant(JNIEnv *env, const char *class_name, const char *name, const char *descriptor)
{
    return jfrc_java_get_static(env, jfrc_java_class(env, class_name), name, descriptor);
}

static jobjectArray array_of(JNIEnv *env, jobject element)
{
    jobjectArray array =
        element ? (*env)->NewObjectArray(env, 1, (*env)->GetObjectClass(env, element), element) : NULL;
    return jfrc_java_failed(env) ? NULL : array;
}

/* The code that calls the address in its one argument and returns rax, without leaving Java. 0 on failure. */
static jlong make_stub(JNIEnv *env, jobject type)
{
    jobject abi = constant(env, ABI "x64/sysv/CallArranger", "CSysV", "L" ABI "ABIDescriptor;");
    jobject target = constant(env, ABI "StubLocations", "TARGET_ADDRESS", "L" ABI "StubLocations;");
    jobjectArray arguments =
        array_of(env, jfrc_java_call(env, target, "storage", "(B)" STORAGE, PLACEHOLDER_STORAGE).l);
    jobjectArray results = array_of(env, constant(env, ABI "x64/X86_64Architecture$Regs", "rax", STORAGE));
    jclass maker = jfrc_java_class(env, ABI "NativeEntryPoint");
    if (!abi || !arguments || !results || !maker)
        return 0;
    jmethodID make =
        (*env)->GetStaticMethodID(env, maker, "makeDowncallStub",
                                  "(" METHOD_TYPE "L" ABI "ABIDescriptor;[" STORAGE "[" STORAGE "ZIZ)J");
    const jboolean needs_result_buffer = JNI_FALSE, leaves_java = JNI_FALSE;
    const jint saved_state = 0;
    jlong stub = make ? (*env)->CallStaticLongMethod(env, maker, make, type, abi, arguments, results,
                                                     needs_result_buffer, saved_state, leaves_java)
                      : 0;
    return jfrc_java_failed(env) ? 0 : stub;
}

/* The helper checks the handle before it uses it. */
static bool link_clock(JNIEnv *env)
{
    jobject type = jfrc_java_call_static(env, JFRC_HELPER_CLASS, "directClockType", "()" METHOD_TYPE);
    jlong stub = jfrc_java_failed(env) ? 0 : make_stub(env, type);
    jobject entry =
        stub ? jfrc_java_new(env, ABI "NativeEntryPoint", "(" METHOD_TYPE "J)V", type, stub) : NULL;
    jobject handle = entry ? jfrc_java_call_static(env, "java/lang/invoke/NativeMethodHandle", "make",
                                                   "(L" ABI "NativeEntryPoint;)" METHOD_HANDLE, entry)
                           : NULL;
    if (handle)
        handle =
            jfrc_java_call_static(env, JFRC_HELPER_CLASS, "useDirectClock",
                                  "(" METHOD_HANDLE "J)" METHOD_HANDLE, handle, (jlong)(uintptr_t)read_clock);
    return !jfrc_java_failed(env) && handle;
}

static void *run(void *unused JFRC_UNUSED)
{
    const struct jfrc_jvm *jvm = jfrc_jvm_if_ready();
    JNIEnv *env = jfrc_jvm_join(jvm, THREAD_NAME);
    if (!env)
        return NULL;
    bool is_linked = jfrc_java_push_frame(env, 32) && link_clock(env);
    jfrc_log(JFRC_LOG_INFO, "Java reads the clock %s", is_linked ? "directly from now on" : "through JNI");
    (*jvm->vm)->DetachCurrentThread(jvm->vm);
    return NULL;
}

void jfrc_direct_clock_note_demand(const struct jfrc_jvm *jvm)
{
    pthread_t thread;
    if (filled_count < BUFFERS_UNTIL_BUSY && ++filled_count == BUFFERS_UNTIL_BUSY &&
        jvm->front_end->has_downcall_stubs && jfrc_start_thread(&thread, THREAD_NAME, run, NULL) == 0)
        pthread_detach(thread);
}
