#include "jni/java/java.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "jfr/format/utf8.h"
#include "os/log.h"

bool jfrc_java_failed(JNIEnv *env)
{
    if (!(*env)->ExceptionCheck(env))
        return false;
    (*env)->ExceptionClear(env);
    return true;
}

jthrowable jfrc_java_set_exception_aside(JNIEnv *env)
{
    if (!(*env)->ExceptionCheck(env))
        return NULL;
    jthrowable exception = (*env)->ExceptionOccurred(env);
    (*env)->ExceptionClear(env);
    return exception;
}

void jfrc_java_put_exception_back(JNIEnv *env, jthrowable exception)
{
    if (exception) {
        (*env)->Throw(env, exception);
        (*env)->DeleteLocalRef(env, exception);
    }
}

bool jfrc_java_push_frame(JNIEnv *env, jint capacity)
{
    bool pushed = (*env)->PushLocalFrame(env, capacity) == JNI_OK;
    if (!pushed)
        jfrc_java_failed(env);
    return pushed;
}

void jfrc_java_count_references(JNIEnv *env, jint count)
{
    (*env)->EnsureLocalCapacity(env, count + 16);
    jfrc_java_failed(env);
}

jclass jfrc_java_load(JNIEnv *env, const char *name, jobject loader)
{
    char *dotted = strdup(name);
    if (!dotted || !jfrc_java_push_frame(env, 4)) {
        free(dotted);
        return NULL;
    }
    for (char *slash = dotted; (slash = strchr(slash, '/'));)
        *slash = '.';
    /* Not FindClass, which initialises, and which asks the loader of whoever called us. */
    jstring string = (*env)->NewStringUTF(env, dotted);
    jclass class_class = NULL;
    if (string)
        class_class = (*env)->GetObjectClass(env, (*env)->GetObjectClass(env, string));
    jmethodID for_name = NULL;
    if (class_class)
        for_name = (*env)->GetStaticMethodID(env, class_class, "forName",
                                             "(Ljava/lang/String;ZLjava/lang/ClassLoader;)Ljava/lang/Class;");
    jclass class = for_name
                       ? (*env)->CallStaticObjectMethod(env, class_class, for_name, string, JNI_FALSE, loader)
                       : NULL;
    free(dotted);
    return (*env)->PopLocalFrame(env, jfrc_java_failed(env) ? NULL : class);
}

bool jfrc_java_initialise(JNIEnv *env, jclass class)
{
    bool is_done = class && (*env)->GetMethodID(env, class, "hashCode", "()I");
    return !jfrc_java_failed(env) && is_done;
}

jfieldID jfrc_java_field(JNIEnv *env, jclass class, const char *name, const char *descriptor)
{
    jfieldID field = class ? (*env)->GetFieldID(env, class, name, descriptor) : NULL;
    return jfrc_java_failed(env) ? NULL : field;
}

jobject jfrc_java_get_static(JNIEnv *env, jclass class, const char *name, const char *descriptor)
{
    jfieldID field = class ? (*env)->GetStaticFieldID(env, class, name, descriptor) : NULL;
    return jfrc_java_failed(env) || !field ? NULL : (*env)->GetStaticObjectField(env, class, field);
}

jobject jfrc_java_new(JNIEnv *env, const char *class_name, const char *descriptor, ...)
{
    jclass class = jfrc_java_class(env, class_name);
    jmethodID constructor = class ? (*env)->GetMethodID(env, class, "<init>", descriptor) : NULL;
    va_list arguments;
    va_start(arguments, descriptor);
    jobject object = constructor ? (*env)->NewObjectV(env, class, constructor, arguments) : NULL;
    va_end(arguments);
    (*env)->DeleteLocalRef(env, class);
    return jfrc_java_failed(env) ? NULL : object;
}

jobject jfrc_java_get(JNIEnv *env, jobject object, const char *name, const char *descriptor)
{
    if (!object)
        return NULL;
    jclass class = (*env)->GetObjectClass(env, object);
    jfieldID field = jfrc_java_field(env, class, name, descriptor);
    (*env)->DeleteLocalRef(env, class);
    return field ? (*env)->GetObjectField(env, object, field) : NULL;
}

jvalue jfrc_java_call(JNIEnv *env, jobject object, const char *name, const char *descriptor, ...)
{
    const jvalue nothing = {.j = 0};
    if (!object)
        return nothing;
    jclass class = (*env)->GetObjectClass(env, object);
    jmethodID method = (*env)->GetMethodID(env, class, name, descriptor);
    (*env)->DeleteLocalRef(env, class);

    jvalue result = nothing;
    char returns = strchr(descriptor, ')')[1];
    va_list arguments;
    va_start(arguments, descriptor);
    if (method && returns == 'V')
        (*env)->CallVoidMethodV(env, object, method, arguments);
    else if (method && returns == 'Z')
        result.z = (*env)->CallBooleanMethodV(env, object, method, arguments);
    else if (method)
        result.l = (*env)->CallObjectMethodV(env, object, method, arguments);
    va_end(arguments);
    return jfrc_java_failed(env) ? nothing : result;
}

jobject jfrc_java_call_static(JNIEnv *env, const char *class_name, const char *name, const char *descriptor,
                              ...)
{
    jclass class = jfrc_java_class(env, class_name);
    jmethodID method = class ? (*env)->GetStaticMethodID(env, class, name, descriptor) : NULL;
    va_list arguments;
    va_start(arguments, descriptor);
    jobject result = method ? (*env)->CallStaticObjectMethodV(env, class, method, arguments) : NULL;
    va_end(arguments);
    return (*env)->ExceptionCheck(env) ? NULL : result;
}

void jfrc_java_throw(JNIEnv *env, const char *class_name, const char *message)
{
    jclass class = jfrc_java_class(env, class_name);
    if (class)
        (*env)->ThrowNew(env, class, message);
}

struct jfrc_text jfrc_java_text_in_place(char *modified_utf8)
{
    if (!modified_utf8)
        return (struct jfrc_text){0};
    size_t length = jfrc_utf8_from_modified(modified_utf8, strlen(modified_utf8));
    modified_utf8[length] = '\0';
    return (struct jfrc_text){modified_utf8, length};
}

struct jfrc_text jfrc_java_text(JNIEnv *env, jstring string)
{
    const char *characters = string ? (*env)->GetStringUTFChars(env, string, NULL) : NULL;
    if (jfrc_java_failed(env) || !characters)
        return (struct jfrc_text){0};
    char *copy = strdup(characters);
    (*env)->ReleaseStringUTFChars(env, string, characters);
    return jfrc_java_text_in_place(copy);
}

void jfrc_text_free(struct jfrc_text text)
{
    free((void *)(uintptr_t)text.data);
}

/* It needs a frame. */
static jbyteArray bytes_of(JNIEnv *env, const char *text)
{
    jsize length = (jsize)strlen(text);
    jbyteArray bytes = (*env)->NewByteArray(env, length);
    if (bytes)
        (*env)->SetByteArrayRegion(env, bytes, 0, length, (const jbyte *)text);
    return jfrc_java_failed(env) ? NULL : bytes;
}

jstring jfrc_java_string(JNIEnv *env, const char *utf8)
{
    if (!jfrc_java_push_frame(env, 4))
        return NULL;
    jbyteArray bytes = bytes_of(env, utf8);
    jstring charset = bytes ? (*env)->NewStringUTF(env, "UTF-8") : NULL;
    jstring string = jfrc_java_failed(env) || !charset
                         ? NULL
                         : jfrc_java_new(env, "java/lang/String", "([BLjava/lang/String;)V", bytes, charset);
    return (*env)->PopLocalFrame(env, string);
}

#define FILE_NAMES "sun/nio/fs/Util" /* what the JDK's own paths go through */

jstring jfrc_java_path_string(JNIEnv *env, const char *path)
{
    if (!jfrc_java_push_frame(env, 4))
        return NULL;
    jbyteArray bytes = bytes_of(env, path);
    jstring string =
        bytes ? jfrc_java_call_static(env, FILE_NAMES, "toString", "([B)Ljava/lang/String;", bytes) : NULL;
    string = jfrc_java_failed(env) ? NULL : string;
    struct jfrc_text back = jfrc_java_path(env, string);
    bool is_same = back.data && strcmp(back.data, path) == 0;
    if (back.data && !is_same)
        jfrc_log(JFRC_LOG_ERROR, "Java cannot name %s, which is not in the locale's encoding", path);
    jfrc_text_free(back);
    return (*env)->PopLocalFrame(env, is_same ? string : NULL);
}

struct jfrc_text jfrc_java_path(JNIEnv *env, jstring string)
{
    struct jfrc_text text = jfrc_java_text(env, string);
    /* ASCII is the same in every locale, and so a rotation needs no room on the Java heap. */
    if (!text.data || text.length == (size_t)(*env)->GetStringLength(env, string) ||
        !jfrc_java_push_frame(env, 8))
        return text;
    jbyteArray bytes = jfrc_java_call_static(env, FILE_NAMES, "toBytes", "(Ljava/lang/String;)[B", string);
    bytes = jfrc_java_failed(env) ? NULL : bytes;
    jsize length = bytes ? (*env)->GetArrayLength(env, bytes) : 0;
    char *path = bytes ? calloc((size_t)length + 1, 1) : NULL;
    if (path) {
        (*env)->GetByteArrayRegion(env, bytes, 0, length, (jbyte *)path);
        jfrc_text_free(text);
        text = (struct jfrc_text){path, (size_t)length};
    }
    (*env)->PopLocalFrame(env, NULL);
    return text;
}

bool jfrc_java_bind(JNIEnv *env, jclass class, const JNINativeMethod *natives, jint count)
{
    bool is_bound = class && (*env)->RegisterNatives(env, class, natives, count) == JNI_OK;
    return !jfrc_java_failed(env) && is_bound;
}
