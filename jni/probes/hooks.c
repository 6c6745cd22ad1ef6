#include "jni/probes/hooks.h"

#include <string.h>
#include <sys/sdt.h>

#include "attach/error.h"
#include "jni/java/java.h"
#include "jni/jdk/embedded.h"
#include "jni/jdk/threads.h"
#include "jni/probes/methods.h"
#include "os/macros.h"

JFRC_EMBED_CLASS(Probes)

jvmtiEnv *jfrc_probes_jvmti;

/* Set before any event is enabled or any class is instrumented. */
static jclass hooks;
static jfieldID groups_field, awaited_field;

struct jfrc_class_name jfrc_class_name_of(jclass class)
{
    char *signature;
    if ((*jfrc_probes_jvmti)->GetClassSignature(jfrc_probes_jvmti, class, &signature, NULL) !=
        JVMTI_ERROR_NONE)
        return (struct jfrc_class_name){.text = ""};
    size_t length = strlen(signature);
    if (signature[0] != 'L')
        return (struct jfrc_class_name){signature, length, signature};
    signature[length - 1] = '\0';
    return (struct jfrc_class_name){signature + 1, length - 2, signature};
}

struct jfrc_class_name jfrc_class_name_of_object(JNIEnv *env, jobject object)
{
    return jfrc_class_name_of((*env)->GetObjectClass(env, object));
}

static void JNICALL fire_method(JNIEnv *env, jclass unused JFRC_UNUSED, jthread thread, jint number,
                                jboolean is_entry)
{
    const struct jfrc_probed_method *method = jfrc_probed_method((uint32_t)number);
    int64_t thread_id = (int64_t)jfrc_thread_java_id(env, thread);
    if (!method)
        return;
    const char *class = method->texts, *name = class + method->lengths[0] + 1,
               *descriptor = name + method->lengths[1] + 1;
    size_t class_length = method->lengths[0], name_length = method->lengths[1],
           descriptor_length = method->lengths[2];
    if (is_entry)
        STAP_PROBE7(jfrcore, method__entry, thread_id, class, class_length, name, name_length, descriptor,
                    descriptor_length);
    else
        STAP_PROBE7(jfrcore, method__return, thread_id, class, class_length, name, name_length, descriptor,
                    descriptor_length);
}

static void JNICALL fire_alloc(JNIEnv *env, jclass unused JFRC_UNUSED, jthread thread, jobject object)
{
    jlong size_bytes;
    if ((*jfrc_probes_jvmti)->GetObjectSize(jfrc_probes_jvmti, object, &size_bytes) != JVMTI_ERROR_NONE)
        return;
    int64_t thread_id = (int64_t)jfrc_thread_java_id(env, thread);
    struct jfrc_class_name class = jfrc_class_name_of_object(env, object);
    STAP_PROBE4(jfrcore, object__alloc, thread_id, class.text, class.length, size_bytes);
    jfrc_jvmti_free(jfrc_probes_jvmti, class.signature);
}

static bool bind_natives(JNIEnv *env, jclass class, const struct jfrc_monitor_natives *monitors)
{
    const JNINativeMethod natives[] = {
        jfrc_java_native("fireMethod", "(Ljava/lang/Thread;IZ)V", fire_method),
        jfrc_java_native("fireAlloc", "(Ljava/lang/Thread;Ljava/lang/Object;)V", fire_alloc),
        jfrc_java_native("fireNotify", "(Ljava/lang/Thread;Ljava/lang/Object;ZZ)V", monitors->on_notify),
        jfrc_java_native("fireExitIfAwaited", "(Ljava/lang/Thread;Ljava/lang/Object;)V", monitors->on_unlock),
    };
    return jfrc_java_bind(env, class, natives, JFRC_COUNT(natives));
}

/* To the boot loader's unnamed module, whose code is trusted with everything already. */
static bool export_unsafe(JNIEnv *env, jclass to)
{
    jclass unsafe = jfrc_java_class(env, "jdk/internal/misc/Unsafe");
    jvmtiEnv *jvmti = jfrc_probes_jvmti;
    return unsafe && (*jvmti)->AddModuleExports(jvmti, (*env)->GetModule(env, unsafe), "jdk.internal.misc",
                                                (*env)->GetModule(env, to)) == JVMTI_ERROR_NONE;
}

static jfieldID find_static(JNIEnv *env, jclass class, const char *name)
{
    jfieldID field = (*env)->GetStaticFieldID(env, class, name, "I");
    return jfrc_java_failed(env) ? NULL : field;
}

bool jfrc_hooks_define(JNIEnv *env, const struct jfrc_monitor_natives *monitors)
{
    static jclass defined; /* by an earlier call, which may have failed later */
    if (hooks)
        return true;
    if (!defined && jfrc_java_class(env, JFRC_HOOKS_CLASS))
        return jfrc_attach_fail("the probes belong to another copy of libjfrcore in this JVM");
    jint version = 0;
    (*jfrc_probes_jvmti)->GetVersionNumber(jfrc_probes_jvmti, &version);
    const struct jfrc_jdk *jdk = jfrc_jdk_like(jfrc_jdk_feature(version));
    if (!defined) {
        jclass class = define_Probes(jdk, env);
        defined = jfrc_java_failed(env) ? NULL : (*env)->NewGlobalRef(env, class);
    }
    jfrc_thread_java_id(env, NULL); /* its first call runs Java code, which a probe must not */
    if (defined && (jdk->lacks_modules || export_unsafe(env, defined)) &&
        (groups_field = find_static(env, defined, "groups")) &&
        (awaited_field = find_static(env, defined, "awaitedMonitors")) &&
        bind_natives(env, defined, monitors))
        hooks = defined;
    return hooks || jfrc_attach_fail("cannot define " JFRC_HOOKS_CLASS ": the JVM may be out of memory");
}

bool jfrc_hooks_are_visible(JNIEnv *env, jobject loader)
{
    return !loader || (*env)->IsSameObject(env, jfrc_java_load(env, JFRC_HOOKS_CLASS, loader), hooks);
}

void jfrc_hooks_set_groups(JNIEnv *env, unsigned groups)
{
    (*env)->SetStaticIntField(env, hooks, groups_field, (jint)groups);
}

void jfrc_hooks_set_awaited_monitors(JNIEnv *env, jint count)
{
    (*env)->SetStaticIntField(env, hooks, awaited_field, count);
}
