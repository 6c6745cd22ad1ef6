/* Hands the front end a class's bytes to rewrite, when the VM retransforms it. */
#include "jni/natives/instrument.h"

#include "jfr_jni.h"
#include "jni/java/java.h"
#include "jni/objects/classes.h"
#include "jni/objects/tags.h"
#include "jni/stacks/stacks.h"
#include "os/log.h"
#include "os/macros.h"

static jbyteArray call_front_end(const struct jfrc_jvm *jvm, JNIEnv *env, jclass class, jint size,
                                 const unsigned char *data)
{
    jlong type_id = jfr_type_id(env, NULL, class);
    const char *descriptor = jvm->jdk->on_retransform_descriptor;
    jclass upcalls = jfrc_java_class(env, "jdk/jfr/internal/JVMUpcalls");
    jmethodID method = upcalls ? (*env)->GetStaticMethodID(env, upcalls, "onRetransform", descriptor) : NULL;
    jbyteArray bytes = method ? (*env)->NewByteArray(env, size) : NULL;
    if (!bytes)
        return NULL;
    (*env)->SetByteArrayRegion(env, bytes, 0, size, (const jbyte *)data);

    /* Between the id and the class come one or two flags that nobody reads. */
    jvalue arguments[5] = {{.j = type_id}};
    size_t next = 1;
    while (descriptor[1 + next] == 'Z')
        next++;
    arguments[next].l = class;
    arguments[next + 1].l = bytes;
    return (*env)->CallStaticObjectMethodA(env, upcalls, method, arguments);
}

void jfrc_instrument_watch(const struct jfrc_jvm *jvm)
{
    (*jvm->jvmti)->SetEventNotificationMode(jvm->jvmti, JVMTI_ENABLE, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, NULL);
}

/* Also when another agent retransforms, which would otherwise strip the instrumentation. */
void JNICALL jfrc_instrument_on_class_file(jvmtiEnv *jvmti, JNIEnv *env, jclass redefined,
                                           jobject loader JFRC_UNUSED, const char *name,
                                           jobject protection_domain JFRC_UNUSED, jint size,
                                           const unsigned char *data, jint *new_size,
                                           unsigned char **new_data)
{
    const struct jfrc_jvm *jvm = jfrc_jvm_if_ready();
    if (!redefined || !jvm)
        return;
    jfrc_stacks_forget();
    if (!jfrc_object_has_mark(jvm, redefined, JFRC_MARK_RETRANSFORMED) ||
        (jvm->jdk->vm_instruments_events && jfrc_class_is_event(jvm, env, redefined)))
        return;

    jbyteArray result = call_front_end(jvm, env, redefined, size, data);
    if (!jfrc_java_failed(env) && result) {
        jint length = (*env)->GetArrayLength(env, result);
        if ((*jvmti)->Allocate(jvmti, length, new_data) == JVMTI_ERROR_NONE) {
            (*env)->GetByteArrayRegion(env, result, 0, length, (jbyte *)*new_data);
            *new_size = length;
            return;
        }
    }
    jfrc_log(JFRC_LOG_WARNING, "cannot instrument %s, so its events are not recorded",
             name ? name : "a class");
}
