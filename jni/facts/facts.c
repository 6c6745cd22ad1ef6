#include "jni/facts/facts.h"

#include "jfr_jni.h"
#include "jni/java.h"

bool jfrc_facts_take_options(const struct jfrc_options *options)
{
    return options;
}

jboolean JNICALL jfr_emit_event(JNIEnv *env JFRC_UNUSED, jobject unused JFRC_UNUSED,
                                jlong type_id JFRC_UNUSED, jlong ticks JFRC_UNUSED, jlong reason JFRC_UNUSED)
{
    return JNI_FALSE;
}
