#include "jni/agent/entrances.h"

#include <string.h>

#include "jfr/runtime/gate.h"
#include "jfr/runtime/process.h"
#include "jni/classfile/code_edit.h"
#include "jni/events/vm/shutdown.h"
#include "jni/java/java.h"
#include "jni/jdk/embedded.h"
#include "os/lock.h"
#include "os/log.h"
#include "os/macros.h"

JFRC_EMBED_CLASS(JfrcoreGate)

#define GATE_CLASS "jdk/jfr/internal/JfrcoreGate"
#define RECORDER_CLASS "jdk/jfr/FlightRecorder"
#define COMMAND_PREFIX "jdk/jfr/internal/dcmd/DCmd"
#define REGISTER_DESCRIPTOR "(Ljava/lang/Class;)V"
#define SKIPS_DESCRIPTOR "(ZLjava/lang/Class;)Z"

/*
 * Every object of the API comes from a constructor or a static method of these, and an event class registers
 * through the first. So a thread waits before it holds any of the front end's locks or initialises its
 * classes.
 */
static const char *const api_classes[] = {
    RECORDER_CLASS,
    "jdk/jfr/AnnotationElement",
    "jdk/jfr/Configuration",
    "jdk/jfr/EventFactory",
    "jdk/jfr/EventType",
    "jdk/jfr/Recording",
    "jdk/jfr/ValueDescriptor",
    "jdk/jfr/consumer/EventStream",
    "jdk/jfr/consumer/RecordingFile",
    "jdk/jfr/consumer/RecordingStream",
};

/* It cannot retransform, so the VM keeps what it changes. */
static jvmtiEnv *watcher;
static _Thread_local bool is_binder;
static _Atomic bool is_bound;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct jfrc_bytes postponed; /* global references to event classes */
static bool is_released;

static bool is_api_class(const char *name, size_t length)
{
    for (size_t i = 0; i < JFRC_COUNT(api_classes); i++) {
        if (strlen(api_classes[i]) == length && memcmp(api_classes[i], name, length) == 0)
            return true;
    }
    return false;
}

/* Its own threads and the VM's upcalls use the API too, and may hold what the opener needs. */
static bool is_called_by_front_end(void)
{
    enum {
        CALLER_DEPTH = 2 /* below the native and the entrance */
    };
    jmethodID caller;
    jlocation location;
    jclass class;
    char *signature = NULL;
    if ((*watcher)->GetFrameLocation(watcher, NULL, CALLER_DEPTH, &caller, &location) == JVMTI_ERROR_NONE &&
        (*watcher)->GetMethodDeclaringClass(watcher, caller, &class) == JVMTI_ERROR_NONE)
        (*watcher)->GetClassSignature(watcher, class, &signature, NULL);
    bool is_inside = signature && strncmp(signature, "Ljdk/jfr/", strlen("Ljdk/jfr/")) == 0;
    jfrc_jvmti_free(watcher, signature);
    return is_inside;
}

static bool may_enter(void)
{
    return !jfrc_gate_is_closed() || jfrc_gate_is_opener() || is_called_by_front_end() || jfrc_gate_pass();
}

static void JNICALL pass(JNIEnv *env JFRC_UNUSED, jclass unused JFRC_UNUSED)
{
    may_enter();
}

/*
 * If the opener waits for this thread, registering would wait for the opener in turn. But once it records,
 * HotSpot instruments classes as they load, and those fail unless they are registered.
 */
static jboolean JNICALL skips(JNIEnv *env, jclass unused JFRC_UNUSED, jboolean is_unavailable,
                              jclass event_class)
{
    if (is_unavailable || may_enter() || jfrc_process_is_recording())
        return is_unavailable;
    jclass kept = (*env)->NewGlobalRef(env, event_class);
    jfrc_lock(&lock);
    bool is_postponed = kept && !is_released;
    if (is_postponed)
        jfrc_bytes_put(&postponed, &kept, sizeof(jclass));
    jfrc_unlock(&lock);
    if (!is_postponed)
        (*env)->DeleteGlobalRef(env, kept);
    return is_postponed;
}

struct registration {
    struct jfrc_classfile *file;
    struct jfrc_code code;
    uint16_t skips;
};

/* register() returns early on a VM that cannot record, and skips() may give that answer too. */
static void extend_test(void *context, size_t at, struct jfrc_snippet *before JFRC_UNUSED,
                        struct jfrc_snippet *after)
{
    const struct registration *method = context;
    if (method->code.bytes[at] != JFRC_OP_INVOKESTATIC)
        return;
    uint16_t name = jfrc_classfile_member_ref(method->file, jfrc_code_operand(&method->code, at)).name;
    if (jfrc_classfile_text_is(method->file, name, "isNotAvailable")) {
        jfrc_snippet_put(after, JFRC_OP_ALOAD_0);
        jfrc_snippet_put_u2(after, JFRC_OP_INVOKESTATIC, method->skips);
    }
}

static bool guard_methods(struct jfrc_classfile *file, bool is_command)
{
    struct jfrc_code_edit plain = {0};
    jfrc_snippet_put_u2(&plain.start, JFRC_OP_INVOKESTATIC,
                        jfrc_classfile_add_method_ref(file, GATE_CLASS, "pass", "()V"));
    bool is_done = true;
    for (size_t i = 0; i < file->methods.count; i++) {
        struct jfrc_member *method = &file->methods.items[i];
        bool is_constructor = jfrc_classfile_text_is(file, method->name, "<init>");
        bool is_entrance = is_command ? is_constructor
                                      : (method->flags & JFRC_ACC_PUBLIC) &&
                                            (is_constructor || (method->flags & JFRC_ACC_STATIC));
        if (!is_entrance)
            continue;
        struct jfrc_code_edit edit = plain;
        struct registration registration = {.file = file};
        if (jfrc_classfile_text_is(file, method->name, "register") &&
            jfrc_classfile_text_is(file, method->descriptor, REGISTER_DESCRIPTOR) &&
            jfrc_code_find(file, method, &registration.code)) {
            registration.skips = jfrc_classfile_add_method_ref(file, GATE_CLASS, "skips", SKIPS_DESCRIPTOR);
            edit.stack_words = 1;
            edit.around = extend_test;
            edit.context = &registration;
        }
        is_done &= jfrc_code_edit(file, method, &edit);
    }
    return is_done;
}

/* While a class is being loaded: HotSpot warns of natives that are bound with no frame of the JDK's below. */
static bool bind(JNIEnv *env)
{
    const JNINativeMethod natives[] = {jfrc_java_native("pass", "()V", pass),
                                       jfrc_java_native("skips", SKIPS_DESCRIPTOR, skips)};
    jclass gate = define_JfrcoreGate(jfrc_jvm_if_ready()->jdk, env);
    return jfrc_java_bind(env, gate, natives, JFRC_COUNT(natives)) && !jfrc_shutdown_guard_exits(env);
}

static void JNICALL on_class_file(jvmtiEnv *jvmti, JNIEnv *env, jclass redefined, jobject loader,
                                  const char *name, jobject protection_domain JFRC_UNUSED, jint size,
                                  const unsigned char *data, jint *new_size, unsigned char **new_data)
{
    if (loader || redefined || !name)
        return;
    bool is_command = strncmp(name, COMMAND_PREFIX, strlen(COMMAND_PREFIX)) == 0;
    if (!is_command && !is_api_class(name, strlen(name)))
        return;
    if (is_binder && !is_bound)
        is_bound = bind(env);
    if (!is_bound)
        return;
    struct jfrc_classfile file;
    if (!jfrc_classfile_parse(&file, data, (size_t)size) || !guard_methods(&file, is_command) ||
        !jfrc_classfile_hand_back(&file, jvmti, new_size, new_data))
        jfrc_log(JFRC_LOG_WARNING, "cannot rewrite %s, so its users do not wait for the recording", name);
    jfrc_classfile_free(&file);
}

static bool is_api_loaded(JNIEnv *env)
{
    jint count = 0;
    jclass *classes = NULL;
    if (!jfrc_java_push_frame(env, 16))
        return true;
    bool is_loaded = (*watcher)->GetLoadedClasses(watcher, &count, &classes) != JVMTI_ERROR_NONE;
    jfrc_java_count_references(env, count);
    for (jint i = 0; i < count && !is_loaded; i++) {
        char *signature = NULL;
        (*watcher)->GetClassSignature(watcher, classes[i], &signature, NULL);
        is_loaded = signature && *signature == 'L' && is_api_class(signature + 1, strlen(signature) - 2);
        jfrc_jvmti_free(watcher, signature);
    }
    jfrc_jvmti_free(watcher, classes);
    (*env)->PopLocalFrame(env, NULL);
    return is_loaded;
}

static bool watch(jvmtiEventMode mode)
{
    return (*watcher)->SetEventNotificationMode(watcher, mode, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, NULL) ==
           JVMTI_ERROR_NONE;
}

const char *jfrc_entrances_guard(const struct jfrc_jvm *jvm, JNIEnv *env)
{
    const jvmtiEventCallbacks callbacks = {.ClassFileLoadHook = on_class_file};
    if ((*jvm->vm)->GetEnv(jvm->vm, (void **)&watcher, JVMTI_VERSION_1_2) != JNI_OK ||
        (*watcher)->SetEventCallbacks(watcher, &callbacks, sizeof callbacks) != JVMTI_ERROR_NONE)
        return "JVMTI refuses";
    if (is_api_loaded(env))
        return "jdk.jfr is in use already";
    if (watch(JVMTI_ENABLE)) {
        is_binder = true;
        jfrc_java_class(env, RECORDER_CLASS);
        is_binder = false;
    }
    if (is_bound)
        return NULL;
    watch(JVMTI_DISABLE);
    return "the JDK's classes cannot be changed";
}

void jfrc_entrances_release(JNIEnv *env)
{
    watch(JVMTI_DISABLE);
    jfrc_lock(&lock);
    is_released = true;
    jfrc_unlock(&lock);
    for (size_t i = 0; i < postponed.size / sizeof(jclass) && jfrc_java_push_frame(env, 8); i++) {
        jclass class = ((jclass *)postponed.data)[i];
        /* This waits for its initialiser, which the front end would do under its monitor. */
        if ((*env)->GetMethodID(env, class, "hashCode", "()I"))
            jfrc_java_call_static(env, RECORDER_CLASS, "register", REGISTER_DESCRIPTOR, class);
        if (jfrc_java_failed(env))
            jfrc_log(JFRC_LOG_WARNING,
                     "an event class that could not wait for the recording is not registered");
        (*env)->DeleteGlobalRef(env, class);
        (*env)->PopLocalFrame(env, NULL);
    }
    jfrc_bytes_free(&postponed);
}
