/* Instrumentation: the front end names classes, and gets their bytes to rewrite when the VM asks us. */
#include "jni/natives/retransform.h"

#include <stdio.h>

#include "jfr/log.h"
#include "jfr_jni.h"
#include "jni/java.h"
#include "jni/natives/event_classes.h"
#include "jni/objects/tags.h"
#include "jni/stacks/stacks.h"

static jbyteArray call_front_end(const struct jfrc_jvm *jvm, JNIEnv *env, jclass class, jint size,
                                 const unsigned char *data)
{
    jlong type_id = jfr_type_id(env, NULL, class);
    const char *descriptor = jvm->front_end->on_retransform_descriptor;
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

/* Also when another agent retransforms, which would otherwise strip the instrumentation. */
void JNICALL jfrc_retransform_on_class_file(jvmtiEnv *jvmti, JNIEnv *env, jclass redefined,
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
        (jvm->front_end->vm_instruments_events && jfrc_class_is_event(jvm, env, redefined)))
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

static jvmtiError retransform(const struct jfrc_jvm *jvm, JNIEnv *env, jobjectArray array, jsize count)
{
    struct jfrc_bytes storage = {0};
    jclass *classes = (jclass *)jfrc_bytes_extend(&storage, (size_t)count * sizeof(jclass));
    if (!classes)
        return JVMTI_ERROR_OUT_OF_MEMORY;
    for (jsize i = 0; i < count; i++) {
        classes[i] = (*env)->GetObjectArrayElement(env, array, i);
        jfrc_object_set_mark(jvm, classes[i], JFRC_MARK_RETRANSFORMED, true);
    }
    /* On for good, but not before now: with a hook, the VM must read the class file of every archived class.
     */
    (*jvm->jvmti)->SetEventNotificationMode(jvm->jvmti, JVMTI_ENABLE, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, NULL);
    jvmtiError error = (*jvm->jvmti)->RetransformClasses(jvm->jvmti, count, classes);
    jfrc_stacks_forget();
    jfrc_bytes_free(&storage);
    return error;
}

void JNICALL jfr_retransform_classes(JNIEnv *env, jobject unused JFRC_UNUSED, jobjectArray classes)
{
    const struct jfrc_jvm *jvm = jfrc_jvm(env);
    jsize count = classes ? (*env)->GetArrayLength(env, classes) : 0;
    if (!jvm || count == 0 || (*env)->PushLocalFrame(env, count + 16) != JNI_OK)
        return;
    jvmtiError error = retransform(jvm, env, classes, count);
    (*env)->PopLocalFrame(env, NULL);
    /* A VM that is going down refuses, and that is no news to a daemon thread. */
    if (error != JVMTI_ERROR_NONE && error != JVMTI_ERROR_WRONG_PHASE) {
        char *error_name = NULL;
        char message[128];
        (*jvm->jvmti)->GetErrorName(jvm->jvmti, error, &error_name);
        snprintf(message, sizeof message, "retransformClasses failed: %s", error_name ? error_name : "?");
        jfrc_jvmti_free(jvm->jvmti, error_name);
        jfrc_java_throw(env, "java/lang/RuntimeException", message);
    }
}

jboolean JNICALL jfr_allow_event_retransforms(JNIEnv *env, jobject unused JFRC_UNUSED)
{
    return jfrc_jvm(env) != NULL;
}

/* Forcing only saves HotSpot a retransformation. The front end asks for one whenever it needs it. */
void JNICALL jfr_set_force_instrumentation(JNIEnv *env JFRC_UNUSED, jobject unused JFRC_UNUSED,
                                           jboolean force JFRC_UNUSED)
{
}
