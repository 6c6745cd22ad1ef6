/* The natives that number types, list event classes and reach their static handler field. */
#include <string.h>

#include "jfr/emit/vm_settings.h"
#include "jfr_jni.h"
#include "jni/hotspot/recorder.h"
#include "jni/java/java.h"
#include "jni/natives/c_events.h"
#include "jni/natives/set_up.h"
#include "jni/objects/classes.h"
#include "jni/objects/tags.h"
#include "os/lock.h"
#include "os/log.h"
#include "os/macros.h"

/* The front end asks for the ids of these, and any that the VM's own types leave free will do. */
static const char *const builtin_types[] = {
    "boolean",
    "char",
    "float",
    "double",
    "byte",
    "short",
    "int",
    "long",
    "java.lang.Class",
    "java.lang.String",
    "java.lang.Thread",
    "jdk.types.StackTrace",
};

struct event_class {
    jweak class;
    jfieldID handler;
    uint64_t number; /* in the order of listing */
};

/* Never held across a call into the VM, where a debugger may suspend the holder. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct jfrc_bytes event_classes; /* of struct event_class */
static struct jfrc_bytes unloaded;      /* likewise; their references go once nobody has a copy of them */
static unsigned copy_count;
static _Atomic jlong unloaded_count;

static jint status_of(const struct jfrc_jvm *jvm, jclass class)
{
    jint status = 0;
    (*jvm->jvmti)->GetClassStatus(jvm->jvmti, class, &status);
    return status;
}

/* Through JVMTI, because GetStaticFieldID waits for a class that another thread is initialising. */
static jfieldID find_handler_field(const struct jfrc_jvm *jvm, jclass class)
{
    jvmtiEnv *jvmti = jvm->jvmti;
    jint count = 0;
    jfieldID *fields = NULL, found = NULL;
    (*jvmti)->GetClassFields(jvmti, class, &count, &fields);
    while (count-- > 0 && !found) {
        char *name = NULL, *descriptor = NULL;
        jint modifiers = 0;
        (*jvmti)->GetFieldModifiers(jvmti, class, fields[count], &modifiers);
        if (modifiers & JFRC_ACC_STATIC)
            (*jvmti)->GetFieldName(jvmti, class, fields[count], &name, &descriptor, NULL);
        if (name && strcmp(name, jvm->jdk->handler_field) == 0 &&
            (strncmp(descriptor, "Ljdk/jfr/", strlen("Ljdk/jfr/")) ==
                 0 || /* JDK 8 changed the class in an update */
             strcmp(descriptor, "Ljava/lang/Object;") == 0))
            found = fields[count];
        jfrc_jvmti_free(jvmti, name);
        jfrc_jvmti_free(jvmti, descriptor);
    }
    jfrc_jvmti_free(jvmti, fields);
    return found;
}

/* The front end asks for the id of every event class that it registers, which is how we hear of them. */
static void list_if_event(const struct jfrc_jvm *jvm, JNIEnv *env, jclass class)
{
    if (jfrc_object_has_mark(jvm, class, JFRC_MARK_EXAMINED) ||
        !(status_of(jvm, class) & JVMTI_CLASS_STATUS_PREPARED) ||
        !jfrc_object_set_mark(jvm, class, JFRC_MARK_EXAMINED, true))
        return;
    struct event_class entry = {.handler = find_handler_field(jvm, class)};
    if (!entry.handler || !jfrc_class_is_event(jvm, env, class))
        return;
    entry.class = (*env)->NewWeakGlobalRef(env, class);
    if (jfrc_java_failed(env))
        return;
    jfrc_lock(&lock);
    static uint64_t listed_count;
    entry.number = listed_count++;
    jfrc_bytes_put(&event_classes, &entry, sizeof entry);
    event_classes.failed = false;
    jfrc_unlock(&lock);
}

jlong JNICALL jfr_type_id(JNIEnv *env, jobject receiver, jclass of)
{
    const struct jfrc_jvm *jvm = jfrc_jvm(env);
    if (!jvm || !of)
        return 0;
    list_if_event(jvm, env, of);
    if (jfrc_hotspot_recorder.type_id)
        return jfrc_hotspot_recorder.type_id(env, receiver, of);
    return JFRC_FIRST_JAVA_TYPE_ID + (jlong)jfrc_class_ordinal(jvm, of);
}

jlong JNICALL jfr_type_id_by_name(JNIEnv *env, jobject unused JFRC_UNUSED, jstring name)
{
    if (name && jfrc_hotspot_recorder.type_id_by_name) /* under which it writes its constants */
        return jfrc_hotspot_recorder.type_id_by_name(env, NULL, name);
    struct jfrc_text text = jfrc_java_text(env, name);
    jlong id = -1;
    for (size_t i = 0; text.data && i < JFRC_COUNT(builtin_types); i++) {
        if (strcmp(text.data, builtin_types[i]) == 0)
            id = JFRC_FIRST_JAVA_TYPE_ID - 1 - (jlong)i;
    }
    jfrc_text_free(text);
    return id;
}

/* The references in it stay good until end_copy(). */
static struct jfrc_bytes begin_copy(void)
{
    struct jfrc_bytes copy = {0};
    jfrc_lock(&lock);
    copy_count++;
    jfrc_bytes_put(&copy, event_classes.data, event_classes.size);
    jfrc_unlock(&lock);
    return copy;
}

/* Needs the lock. Both lists are in the same order, though others may have dropped some of `gone` already. */
static void drop(const struct event_class *gone, size_t gone_count)
{
    struct event_class *entries = (struct event_class *)event_classes.data;
    size_t kept = 0, next = 0;
    for (size_t i = 0; i < event_classes.size / sizeof *entries; i++) {
        while (next < gone_count && gone[next].number < entries[i].number)
            next++;
        if (next < gone_count && gone[next].number == entries[i].number) {
            jfrc_bytes_put(&unloaded, &entries[i], sizeof *entries);
            unloaded_count++;
        } else {
            entries[kept++] = entries[i];
        }
    }
    event_classes.size = kept * sizeof *entries;
}

/* Also drops the classes that have been unloaded. */
static void end_copy(JNIEnv *env, struct jfrc_bytes copy)
{
    struct event_class *entries = (struct event_class *)copy.data;
    size_t gone_count = 0;
    for (size_t i = 0; i < copy.size / sizeof *entries; i++) {
        if ((*env)->IsSameObject(env, entries[i].class, NULL))
            entries[gone_count++] = entries[i];
    }
    struct jfrc_bytes unused = {0};
    jfrc_lock(&lock);
    drop(entries, gone_count);
    if (--copy_count == 0) {
        unused = unloaded;
        unloaded = (struct jfrc_bytes){0};
    }
    jfrc_unlock(&lock);
    for (size_t i = 0; i < unused.size / sizeof *entries; i++)
        (*env)->DeleteWeakGlobalRef(env, ((const struct event_class *)unused.data)[i].class);
    jfrc_bytes_free(&unused);
    jfrc_bytes_free(&copy);
}

jlong JNICALL jfr_get_unloaded_event_classes_count(JNIEnv *env, jobject unused JFRC_UNUSED)
{
    end_copy(env, begin_copy());
    return unloaded_count;
}

/*
 * A class that is still initialising has registered already, and would miss a recording that starts
 * now if it were left out. But a front end that reads its handler by reflection would deadlock on it.
 */
static bool can_be_listed(const struct jfrc_jvm *jvm, JNIEnv *env, jclass class, jfieldID handler_field)
{
    jint status = status_of(jvm, class);
    if (status & (JVMTI_CLASS_STATUS_INITIALIZED | JVMTI_CLASS_STATUS_ERROR) || jvm->jdk->reflects_on_handler)
        return status & JVMTI_CLASS_STATUS_INITIALIZED;
    jobject handler = (*env)->GetStaticObjectField(env, class, handler_field);
    (*env)->DeleteLocalRef(env, handler);
    return handler != NULL;
}

/* Appends global references. */
static void snapshot(const struct jfrc_jvm *jvm, JNIEnv *env, struct jfrc_bytes *classes)
{
    struct jfrc_bytes copy = begin_copy();
    const struct event_class *entries = (const struct event_class *)copy.data;
    classes->failed = copy.failed;
    for (size_t i = 0; i < copy.size / sizeof *entries && !classes->failed; i++) {
        jclass class = (*env)->NewGlobalRef(env, entries[i].class);
        if (class && can_be_listed(jvm, env, class, entries[i].handler))
            jfrc_bytes_put(classes, &class, sizeof(jclass));
        else
            (*env)->DeleteGlobalRef(env, class);
    }
    end_copy(env, copy);
}

jobject JNICALL jfr_get_all_event_classes(JNIEnv *env, jobject unused JFRC_UNUSED)
{
    struct jfrc_bytes classes = {0};
    /* The front end asks whenever it lists types or changes settings, so C types join it here. */
    jfrc_c_types_bind(env);
    if (jfrc_jvm(env))
        snapshot(jfrc_jvm(env), env, &classes);
    jobject list = jfrc_java_new(env, "java/util/ArrayList", "()V");
    bool complete = list && !classes.failed;
    for (size_t i = 0; i < classes.size / sizeof(jclass); i++) {
        jclass class = ((jclass *)classes.data)[i];
        complete &= jfrc_java_call(env, list, "add", "(Ljava/lang/Object;)Z", class).z;
        (*env)->DeleteGlobalRef(env, class);
    }
    jfrc_bytes_free(&classes);
    /* From a short list, the front end would conclude that classes were unloaded. */
    if (!complete)
        jfrc_java_throw(env, "java/lang/OutOfMemoryError", "jfrcore cannot list the event classes");
    return list;
}

/* NULL with an exception pending if initialising the class throws. */
static jfieldID initialise_and_find_handler(const struct jfrc_jvm *jvm, JNIEnv *env, jclass class)
{
    return (*env)->GetMethodID(env, class, "hashCode", "()I") ? find_handler_field(jvm, class) : NULL;
}

/* Has the VM called the front end, a few frames down, in the middle of a retransformation? */
static bool is_retransforming(const struct jfrc_jvm *jvm)
{
    jvmtiFrameInfo frames[6];
    jint count = 0;
    bool is_found = false;
    (*jvm->jvmti)->GetStackTrace(jvm->jvmti, NULL, 0, JFRC_COUNT(frames), frames, &count);
    while (count-- > 0 && !is_found) {
        char *name = NULL;
        (*jvm->jvmti)->GetMethodName(jvm->jvmti, frames[count].method, &name, NULL, NULL);
        is_found = name && strcmp(name, "onRetransform") == 0;
        jfrc_jvmti_free(jvm->jvmti, name);
    }
    return is_found;
}

/* Initialising a class registers it, and the front end counts on that when it has no handler yet. */
jobject JNICALL jfr_get_handler(JNIEnv *env, jobject unused JFRC_UNUSED, jclass event_class)
{
    const struct jfrc_jvm *jvm = jfrc_jvm(env);
    if (!jvm || !event_class)
        return NULL;
    jfieldID field = find_handler_field(jvm, event_class);
    jobject handler = field ? (*env)->GetStaticObjectField(env, event_class, field) : NULL;
    /* Whoever initialises the class may retransform it too, and so would wait for a thread that does now. */
    if (handler || is_retransforming(jvm))
        return handler;
    field = initialise_and_find_handler(jvm, env, event_class);
    return field ? (*env)->GetStaticObjectField(env, event_class, field) : NULL;
}

jboolean JNICALL jfr_set_handler(JNIEnv *env, jobject unused JFRC_UNUSED, jclass event_class, jobject handler)
{
    const struct jfrc_jvm *jvm = jfrc_jvm(env);
    if (!jvm || !event_class)
        return JNI_FALSE;
    jfieldID field = initialise_and_find_handler(jvm, env, event_class);
    if (field) {
        (*env)->SetStaticObjectField(env, event_class, field, handler);
        list_if_event(jvm, env, event_class);
        return JNI_TRUE;
    }
    if ((*env)->ExceptionCheck(env) || jfrc_class_descends_from(jvm, env, event_class, JFRC_EVENT_CLASS))
        return JNI_FALSE;
    /* An event of java.base on a VM without a recorder. Failing would fail all of jdk.jfr. */
    char *name = jfrc_class_name(jvm, event_class);
    jfrc_log(JFRC_LOG_INFO, "%s was loaded before jfrcore, and cannot be recorded",
             name ? name : "an event class");
    jfrc_jvmti_free(jvm->jvmti, name);
    return JNI_TRUE;
}

jboolean JNICALL jfr_is_class_excluded(JNIEnv *env, jobject receiver, jclass event_class)
{
    return event_class && jfrc_hotspot_recorder.is_class_excluded &&
           jfrc_hotspot_recorder.is_class_excluded(env, receiver, event_class);
}

jboolean JNICALL jfr_is_class_instrumented(JNIEnv *env, jobject receiver, jclass event_class)
{
    if (event_class && jfrc_hotspot_recorder.is_class_instrumented)
        return jfrc_hotspot_recorder.is_class_instrumented(env, receiver, event_class);
    return jfrc_jvm(env) && jfrc_object_has_mark(jfrc_jvm(env), event_class, JFRC_MARK_RETRANSFORMED);
}
