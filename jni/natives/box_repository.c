#include "jni/natives/box_repository.h"

#include <string.h>

#include "jfr/blackbox/box.h"
#include "jfr/blackbox/keeper.h"
#include "jfr/runtime/tasks.h"
#include "jni/java/java.h"
#include "jni/jdk/jvm.h"
#include "jni/natives/logging.h"
#include "jni/natives/set_up.h"

#define REPOSITORY "jdk/jfr/internal/Repository"
#define SAFE_PATH "jdk/jfr/internal/SecuritySupport$SafePath" /* as long as there is a security manager */
#define PATH "java/nio/file/Path"
#define STRING "Ljava/lang/String;"

static _Atomic bool is_settled, is_adopted;

static jobject path_of(JNIEnv *env, jstring text)
{
    return jfrc_java_call(env, jfrc_java_new(env, "java/io/File", "(" STRING ")V", text), "toPath",
                          "()L" PATH ";")
        .l;
}

static bool is_temporary_directory(JNIEnv *env, jobject place)
{
    /* Not through System.getProperty(), which a security manager may deny to the application below us. */
    jobject properties = jfrc_java_get_static(env, jfrc_java_class(env, "java/lang/System"), "props",
                                              "Ljava/util/Properties;");
    jstring name = jfrc_java_call(env, properties, "getProperty", "(" STRING ")" STRING,
                                  jfrc_java_string(env, "java.io.tmpdir"))
                       .l;
    if (!name)
        return false;
    jobject temporary = jfrc_java_call(env, path_of(env, name), "toAbsolutePath", "()L" PATH ";").l;
    jobject given = jfrc_java_call(env, path_of(env, jfrc_java_call(env, place, "toString", "()" STRING).l),
                                   "toAbsolutePath", "()L" PATH ";")
                        .l;
    return jfrc_java_call(env, given, "equals", "(Ljava/lang/Object;)Z", temporary).z;
}

static void set_base_path(JNIEnv *env, jobject repository, const char *descriptor, jobject place)
{
    jmethodID set =
        (*env)->GetMethodID(env, (*env)->GetObjectClass(env, repository), "setBasePath", descriptor);
    if (set && place)
        (*env)->CallVoidMethod(env, repository, set, place);
    jthrowable exception = jfrc_java_set_exception_aside(env);
    is_adopted = !exception && place;
    if (!is_adopted)
        jfrc_log_exception(env, "cannot keep the repository beside the black box", exception);
}

static jobject find_repository(JNIEnv *env)
{
    return jfrc_java_call_static(env, REPOSITORY, "getRepository", "()L" REPOSITORY ";");
}

void jfrc_box_repository_adopt(JNIEnv *env)
{
    if (!jfrc_box_directory() || atomic_exchange(&is_settled, true) || !jfrc_java_push_frame(env, 32))
        return;
    jobject repository = find_repository(env);
    if (!jfrc_java_failed(env) && repository) {
        bool is_wrapped = jfrc_java_class(env, SAFE_PATH);
        jobject place =
            jfrc_java_get(env, repository, "baseLocation", is_wrapped ? "L" SAFE_PATH ";" : "L" PATH ";");
        if (!place || is_temporary_directory(env, place)) {
            place = path_of(env, jfrc_java_path_string(env, jfrc_box_repositories()));
            set_base_path(env, repository, is_wrapped ? "(L" SAFE_PATH ";)V" : "(L" PATH ";)V",
                          is_wrapped && place ? jfrc_java_new(env, SAFE_PATH, "(L" PATH ";)V", place)
                                              : place);
        }
    }
    (*env)->PopLocalFrame(env, NULL);
}

void jfrc_box_repository_refrain(void)
{
    is_settled = true;
}

static jlong get_long(JNIEnv *env, jobject object, const char *name)
{
    jmethodID get = (*env)->GetMethodID(env, (*env)->GetObjectClass(env, object), name, "()J");
    jlong value = get ? (*env)->CallLongMethod(env, object, get) : 0;
    return jfrc_java_failed(env) ? 0 : value;
}

/* One that has stopped has only what it had, and its owner may be reading it. */
static void bound(JNIEnv *env, jobject recording, jlong bytes)
{
    jobject state = jfrc_java_call(env, recording, "getState", "()Ljdk/jfr/RecordingState;").l;
    jobject running = jfrc_java_get_static(env, jfrc_java_class(env, "jdk/jfr/RecordingState"), "RUNNING",
                                           "Ljdk/jfr/RecordingState;");
    jlong limit = get_long(env, recording, "getMaxSize");
    /* The open chunk, which is about to join, may be as large as all that may be kept. */
    if (state && (*env)->IsSameObject(env, state, running) && (limit == 0 || limit > bytes) &&
        get_long(env, recording, "getSize") > bytes - (jlong)jfrc_keeper_chunk_bytes() * 3 / 2) {
        jfrc_java_call(env, recording, "setMaxSize", "(J)V", bytes);
        jfrc_keeper_note_shortening();
    }
}

void jfrc_box_repository_bound(void)
{
    jlong bytes = (jlong)jfrc_keeper_finished_bytes();
    JNIEnv *env = bytes ? jfrc_jvm_join(jfrc_jvm_if_ready(), JFRC_TASKS_NAME) : NULL;
    if (!env || !jfrc_java_push_frame(env, 8))
        return;
    jobject recorder = jfrc_java_call_static(env, "jdk/jfr/FlightRecorder", "getFlightRecorder",
                                             "()Ljdk/jfr/FlightRecorder;");
    jobject list =
        jfrc_java_call(env, jfrc_java_failed(env) ? NULL : recorder, "getRecordings", "()Ljava/util/List;").l;
    jobjectArray recordings = jfrc_java_call(env, list, "toArray", "()[Ljava/lang/Object;").l;
    for (jsize i = 0;
         recordings && i < (*env)->GetArrayLength(env, recordings) && jfrc_java_push_frame(env, 16); i++) {
        bound(env, (*env)->GetObjectArrayElement(env, recordings, i), bytes);
        (*env)->PopLocalFrame(env, NULL);
    }
    (*env)->PopLocalFrame(env, NULL);
}

void jfrc_box_repository_spare(JNIEnv *env)
{
    if (!is_adopted || !jfrc_java_push_frame(env, 8))
        return;
    jobject doomed = jfrc_java_get(env, find_repository(env), "cleanupDirectories", "Ljava/util/Set;");
    jobjectArray places = jfrc_java_call(env, doomed, "toArray", "()[Ljava/lang/Object;").l;
    for (jsize i = 0; places && i < (*env)->GetArrayLength(env, places) && jfrc_java_push_frame(env, 8);
         i++) {
        jobject place = (*env)->GetObjectArrayElement(env, places, i);
        struct jfrc_text path = jfrc_java_path(env, jfrc_java_call(env, place, "toString", "()" STRING).l);
        if (path.data && jfrc_box_holds(path.data))
            jfrc_java_call(env, doomed, "remove", "(Ljava/lang/Object;)Z", place);
        jfrc_text_free(path);
        (*env)->PopLocalFrame(env, NULL);
    }
    (*env)->PopLocalFrame(env, NULL);
}

bool jfrc_box_repository_is_preserved(JNIEnv *env)
{
    jclass options = is_adopted ? jfrc_java_class(env, "jdk/jfr/internal/Options") : NULL;
    jmethodID get = options ? (*env)->GetStaticMethodID(env, options, "getPreserveRepository", "()Z") : NULL;
    bool is_preserved = !jfrc_java_failed(env) && get && (*env)->CallStaticBooleanMethod(env, options, get);
    return !jfrc_java_failed(env) && is_preserved;
}
