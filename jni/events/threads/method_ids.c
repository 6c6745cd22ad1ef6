#include "jni/events/threads/method_ids.h"

#include "jni/java/java.h"
#include "os/macros.h"

void JNICALL jfrc_method_ids_make(jvmtiEnv *jvmti, JNIEnv *env JFRC_UNUSED, jthread thread JFRC_UNUSED,
                                  jclass class)
{
    jint count;
    jmethodID *methods;
    if ((*jvmti)->GetClassMethods(jvmti, class, &count, &methods) == JVMTI_ERROR_NONE)
        jfrc_jvmti_free(jvmti, methods);
}

void jfrc_method_ids_make_all(jvmtiEnv *jvmti, JNIEnv *env)
{
    jint count;
    jclass *classes;
    if ((*jvmti)->GetLoadedClasses(jvmti, &count, &classes) != JVMTI_ERROR_NONE)
        return;
    jfrc_java_count_references(env, count);
    for (jint i = 0; i < count; i++)
        jfrc_method_ids_make(jvmti, env, NULL, classes[i]);
    jfrc_jvmti_free(jvmti, classes);
}
