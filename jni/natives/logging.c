/* The natives through which the front end logs. */
#include "jni/natives/logging.h"

#include <string.h>

#include "jfr_jni.h"
#include "jni/hotspot/recorder.h"
#include "jni/java/java.h"
#include "os/log.h"
#include "os/macros.h"

enum {
    MAX_CAUSES = 4
};

static _Atomic bool has_taken_over;

void jfrc_logging_take_over(void)
{
    has_taken_over = true;
}

static bool vm_logs(void)
{
    return !has_taken_over && jfrc_hotspot_recorder.subscribe_log_level && jfrc_hotspot_recorder.log;
}

static void log_string(JNIEnv *env, jint level, jstring message)
{
    struct jfrc_text text = jfrc_java_text(env, message);
    if (text.data && level >= JFRC_LOG_TRACE && level <= JFRC_LOG_ERROR)
        jfrc_log((enum jfrc_log_level)level, "%s", text.data);
    jfrc_text_free(text);
}

static bool is_event_tag(JNIEnv *env, jobject log_tag)
{
    struct jfrc_text name =
        jfrc_java_text(env, jfrc_java_call(env, log_tag, "name", "()Ljava/lang/String;").l);
    bool is_event = name.data && strstr(name.data, "_EVENT");
    jfrc_text_free(name);
    return is_event;
}

void JNICALL jfr_subscribe_log_level(JNIEnv *env, jobject receiver, jobject log_tag, jint tag_id)
{
    if (!log_tag)
        return;
    if (vm_logs()) {
        jfrc_hotspot_recorder.subscribe_log_level(env, receiver, log_tag, tag_id);
        return;
    }
    /* At debug level the event tags make the front end print every event, which is kept for trace. */
    enum jfrc_log_level level = jfrc_log_threshold();
    if (level == JFRC_LOG_DEBUG && is_event_tag(env, log_tag))
        level = JFRC_LOG_INFO;
    jfieldID field = jfrc_java_field(env, (*env)->GetObjectClass(env, log_tag), "tagSetLevel", "I");
    if (field)
        (*env)->SetIntField(env, log_tag, field, (jint)level);
}

jboolean JNICALL jfrc_should_log(JNIEnv *env, jclass receiver, jint level)
{
    if (vm_logs() && jfrc_hotspot_recorder.should_log)
        return jfrc_hotspot_recorder.should_log(env, receiver, level);
    return level >= (jint)jfrc_log_threshold();
}

void JNICALL jfr_log(JNIEnv *env, jobject receiver, jint tag_id, jint level, jstring message)
{
    if (vm_logs())
        jfrc_hotspot_recorder.log(env, receiver, tag_id, level, message);
    else
        log_string(env, level, message);
}

void JNICALL jfr_log_event(JNIEnv *env, jclass receiver, jint level, jobjectArray lines, jboolean is_system)
{
    if (vm_logs() && jfrc_hotspot_recorder.log_event) {
        jfrc_hotspot_recorder.log_event(env, receiver, level, lines, is_system);
        return;
    }
    for (jsize i = 0; lines && i < (*env)->GetArrayLength(env, lines); i++) {
        jstring line = (*env)->GetObjectArrayElement(env, lines, i);
        log_string(env, level, line);
        (*env)->DeleteLocalRef(env, line);
    }
}

void JNICALL jfr_abort(JNIEnv *env, jobject unused JFRC_UNUSED, jstring message)
{
    log_string(env, JFRC_LOG_ERROR, message);
}

void jfrc_log_exception(JNIEnv *env, const char *what, jthrowable exception)
{
    struct jfrc_bytes line = {0};
    for (int i = 0; exception && i < MAX_CAUSES; i++) {
        jstring message =
            i == 0 ? jfrc_java_call(env, exception, "getMessage", "()Ljava/lang/String;").l : NULL;
        struct jfrc_text text = jfrc_java_text(
            env, message ? message : jfrc_java_call(env, exception, "toString", "()Ljava/lang/String;").l);
        jfrc_bytes_put(&line, ": ", 2);
        jfrc_bytes_put(&line, text.data, text.length);
        jfrc_text_free(text);
        exception = jfrc_java_call(env, exception, "getCause", "()Ljava/lang/Throwable;").l;
    }
    jfrc_log(JFRC_LOG_ERROR, "%s%.*s", what, (int)line.size, line.data ? (const char *)line.data : "");
    jfrc_bytes_free(&line);
}

void JNICALL jfr_uncaught_exception(JNIEnv *env, jobject unused JFRC_UNUSED, jobject thread JFRC_UNUSED,
                                    jthrowable exception)
{
    jfrc_log_exception(env, "a thread of jdk.jfr died", exception);
}
