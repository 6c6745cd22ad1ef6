#include "jni/stacks/filters.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "jfr/constants/cache.h"
#include "jni/java/java.h"
#include "jni/objects/classes.h"
#include "os/macros.h"

struct filter {
    int64_t id;
    struct filter *next;
    size_t count;
    struct pattern {
        struct jfrc_text class_name, method_name; /* null matches all */
    } patterns[];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct filter *filters;
static int64_t next_id; /* never reused, for caches go by it */

static struct jfrc_text element_text(JNIEnv *env, jobjectArray array, size_t index)
{
    jstring string = (*env)->GetObjectArrayElement(env, array, (jsize)index);
    struct jfrc_text text = jfrc_java_failed(env) ? (struct jfrc_text){0} : jfrc_java_text(env, string);
    (*env)->DeleteLocalRef(env, string);
    return text;
}

int64_t jfrc_stack_filter_add(JNIEnv *env, jobjectArray classes, jobjectArray methods)
{
    if (!classes || !methods || (*env)->GetArrayLength(env, classes) != (*env)->GetArrayLength(env, methods))
        return JFRC_NO_FILTER;
    size_t count = (size_t)(*env)->GetArrayLength(env, classes);
    struct filter *filter = malloc(sizeof *filter + count * sizeof filter->patterns[0]);
    if (!filter)
        return JFRC_NO_FILTER;
    filter->count = count;
    for (size_t i = 0; i < count; i++)
        filter->patterns[i] = (struct pattern){element_text(env, classes, i), element_text(env, methods, i)};

    pthread_mutex_lock(&lock);
    int64_t id = filter->id = next_id++;
    LL_PREPEND(filters, filter);
    pthread_mutex_unlock(&lock);
    return id;
}

void jfrc_stack_filter_remove(int64_t filter_id)
{
    struct filter *filter;
    pthread_mutex_lock(&lock);
    LL_SEARCH_SCALAR(filters, filter, id, filter_id);
    if (filter)
        LL_DELETE(filters, filter);
    pthread_mutex_unlock(&lock);

    for (size_t i = 0; filter && i < filter->count; i++) {
        jfrc_text_free(filter->patterns[i].class_name);
        jfrc_text_free(filter->patterns[i].method_name);
    }
    free(filter);
}

static bool fits(struct jfrc_text pattern, struct jfrc_text name)
{
    return !pattern.data || (name.data && strcmp(pattern.data, name.data) == 0);
}

static bool matches(const struct jfrc_jvm *jvm, JNIEnv *env, int64_t filter_id, jmethodID method)
{
    char *method_name = NULL;
    jclass class = NULL;
    (*jvm->jvmti)->GetMethodName(jvm->jvmti, method, &method_name, NULL, NULL);
    (*jvm->jvmti)->GetMethodDeclaringClass(jvm->jvmti, method, &class);
    char *class_name = jfrc_class_name(jvm, class);
    (*env)->DeleteLocalRef(env, class);
    struct pattern names = {jfrc_java_text_in_place(class_name), jfrc_java_text_in_place(method_name)};

    bool found = false;
    struct filter *filter;
    pthread_mutex_lock(&lock);
    LL_SEARCH_SCALAR(filters, filter, id, filter_id);
    for (size_t i = 0; filter && i < filter->count && !found; i++)
        found = fits(filter->patterns[i].class_name, names.class_name) &&
                fits(filter->patterns[i].method_name, names.method_name);
    pthread_mutex_unlock(&lock);

    jfrc_jvmti_free(jvm->jvmti, method_name);
    jfrc_jvmti_free(jvm->jvmti, class_name);
    return found;
}

bool jfrc_stack_filter_matches(const struct jfrc_jvm *jvm, JNIEnv *env, int64_t filter_id, jmethodID method)
{
    if (filter_id < 0)
        return false;
    const uint64_t words[] = {JFRC_QUERY_FILTER, (uint64_t)filter_id, (uintptr_t)method};
    struct jfrc_cache_query query = jfrc_cache_query_of(words, JFRC_COUNT(words));
    struct jfrc_cached found = {0};
    if (!jfrc_cache_find(jvm->names, &query, &found)) {
        found.extra = matches(jvm, env, filter_id, method);
        jfrc_cache_insert(jvm->names, &query, found);
    }
    return found.extra;
}
