#include "jni/events/source/source.h"

#include <pthread.h>
#include <string.h>

jvmtiEnv *jfrc_source_jvmti;

bool jfrc_source_watch(jvmtiEvent event, size_t callback_offset, void *callback,
                       const jvmtiCapabilities *capability, bool on)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static jvmtiEventCallbacks callbacks;
    jvmtiEnv *jvmti = jfrc_source_jvmti;
    if (on && capability && (*jvmti)->AddCapabilities(jvmti, capability) != JVMTI_ERROR_NONE)
        return false;
    pthread_mutex_lock(&lock);
    if (memcmp((char *)&callbacks + callback_offset, &callback, sizeof callback) != 0) {
        memcpy((char *)&callbacks + callback_offset, &callback, sizeof callback);
        (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks);
    }
    pthread_mutex_unlock(&lock);
    return (*jvmti)->SetEventNotificationMode(jvmti, on ? JVMTI_ENABLE : JVMTI_DISABLE, event, NULL) ==
           JVMTI_ERROR_NONE;
}
