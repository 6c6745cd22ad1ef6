#include "jni/objects/tag_change.h"

#include <stdlib.h>
#include <utlist.h>

#include "jni/java/java.h"
#include "os/lock.h"

/* On the list while it has users. The first two never change. */
struct record {
    jvmtiEnv *jvmti;
    jobject object; /* a global reference */
    unsigned user_count;
    bool has_value;
    jlong value;
    struct record *prev, *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct record *records; /* only ever added to at the end, so a search misses none */

static void destroy(JNIEnv *env, struct record *record)
{
    (*env)->DeleteGlobalRef(env, record->object);
    free(record);
}

static void leave(JNIEnv *env, struct record *record)
{
    jfrc_lock(&lock);
    bool is_last = --record->user_count == 0;
    if (is_last)
        DL_DELETE(records, record); /* NOLINT(clang-analyzer-core.NullDereference): it is on the list */
    jfrc_unlock(&lock);
    if (is_last)
        destroy(env, record);
}

/* The object's record, which is `own` if it has none yet. */
static struct record *join(JNIEnv *env, struct record *own)
{
    for (struct record *seen = NULL;;) {
        jfrc_lock(&lock);
        struct record *next = seen ? seen->next : records;
        if (!next) {
            DL_APPEND(records, own);
            next = own;
        }
        next->user_count++;
        jfrc_unlock(&lock);
        if (seen)
            leave(env, seen);
        if (next == own)
            return own;
        if (next->jvmti == own->jvmti && (*env)->IsSameObject(env, next->object, own->object)) {
            destroy(env, own);
            return next;
        }
        seen = next;
    }
}

static bool change_shared(struct record *record, jfrc_tag_change_fn *change, void *context)
{
    jvmtiEnv *jvmti = record->jvmti;
    jlong written;
    if ((*jvmti)->GetTag(jvmti, record->object, &written) != JVMTI_ERROR_NONE)
        return false;
    jfrc_lock(&lock);
    jlong before = record->has_value ? record->value : written;
    jlong wanted = record->value = change(before, context);
    record->has_value = true;
    jfrc_unlock(&lock);
    for (bool is_due = wanted != before || wanted != written; is_due; is_due = wanted != written) {
        written = wanted;
        if ((*jvmti)->SetTag(jvmti, record->object, written) != JVMTI_ERROR_NONE)
            return false;
        jfrc_lock(&lock);
        wanted = record->value;
        jfrc_unlock(&lock);
    }
    return true;
}

bool jfrc_tag_change(jvmtiEnv *jvmti, JNIEnv *env, jobject object, jfrc_tag_change_fn *change, void *context)
{
    struct record *record = object ? calloc(1, sizeof *record) : NULL;
    if (!record)
        return false;
    jthrowable pending = jfrc_java_set_exception_aside(env);
    *record = (struct record){.jvmti = jvmti, .object = (*env)->NewGlobalRef(env, object)};
    bool is_changed = false;
    if (record->object) {
        record = join(env, record);
        is_changed = change_shared(record, change, context);
        leave(env, record);
    } else {
        free(record);
    }
    jfrc_java_put_exception_back(env, pending);
    return is_changed;
}
