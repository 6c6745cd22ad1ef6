/* By names from Java, since the VM may free a replaced method while we hold its jmethodID. */
#include "jni/probes/running.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "jni/java/java.h"
#include "jni/probes/hooks.h"

struct search {
    struct jfrc_class_name *names; /* sorted */
    size_t name_count;
    struct jfrc_running_calls *calls;
};

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct jfrc_class_name *)a)->text, ((const struct jfrc_class_name *)b)->text);
}

static struct jfrc_text text_of(JNIEnv *env, jobject frame, const char *field)
{
    return jfrc_java_text(env, jfrc_java_get(env, frame, field, "Ljava/lang/String;"));
}

static bool is_searched(const struct search *search, const char *dotted)
{
    char *name = strdup(dotted);
    for (char *dot = name; dot && (dot = strchr(dot, '.'));)
        *dot = '/';
    bool is_found = name && bsearch(&(struct jfrc_class_name){.text = name}, search->names,
                                    search->name_count, sizeof *search->names, compare_names);
    free(name);
    return is_found;
}

static void look_at_frame(JNIEnv *env, const struct search *search, jobject frame)
{
    struct jfrc_text module = text_of(env, frame, "moduleName"),
                     class = text_of(env, frame, "declaringClass");
    const char *owner = module.data ? module.data : class.data ? class.data : ""; /* JDK 8 has no modules */
    bool is_jdks =
        strncmp(owner, "java.", 5) == 0 || strncmp(owner, "jdk.", 4) == 0 || strncmp(owner, "sun.", 4) == 0;
    if (!is_jdks && class.data && is_searched(search, class.data) && search->calls->count++ == 0) {
        struct jfrc_text method = text_of(env, frame, "methodName");
        snprintf(search->calls->example, sizeof search->calls->example, "%s.%s", class.data,
                 method.data ? method.data : "");
        jfrc_text_free(method);
    }
    jfrc_text_free(module);
    jfrc_text_free(class);
}

static void look_at_threads(JNIEnv *env, const struct search *search)
{
    jobject map = jfrc_java_call_static(env, "java/lang/Thread", "getAllStackTraces", "()Ljava/util/Map;");
    jfrc_java_failed(env);
    jobjectArray stacks =
        jfrc_java_call(env, jfrc_java_call(env, map, "values", "()Ljava/util/Collection;").l, "toArray",
                       "()[Ljava/lang/Object;")
            .l;
    for (jsize i = 0; stacks && i < (*env)->GetArrayLength(env, stacks); i++) {
        jobjectArray frames = (*env)->GetObjectArrayElement(env, stacks, i);
        for (jsize depth = (*env)->GetArrayLength(env, frames);
             depth-- > 0 && jfrc_java_push_frame(env, 8);) {
            look_at_frame(env, search, (*env)->GetObjectArrayElement(env, frames, depth));
            (*env)->PopLocalFrame(env, NULL);
        }
        (*env)->DeleteLocalRef(env, frames);
    }
}

void jfrc_running_calls_find(JNIEnv *env, const jclass *classes, size_t class_count,
                             struct jfrc_running_calls *calls)
{
    *calls = (struct jfrc_running_calls){0};
    struct search search = {calloc(class_count + 1, sizeof *search.names), class_count, calls};
    if (search.names && jfrc_java_push_frame(env, 8)) {
        for (size_t i = 0; i < class_count; i++)
            search.names[i] = jfrc_class_name_of(classes[i]);
        qsort(search.names, class_count, sizeof *search.names, compare_names);
        look_at_threads(env, &search);
        for (size_t i = 0; i < class_count; i++)
            jfrc_jvmti_free(jfrc_probes_jvmti, search.names[i].signature);
        (*env)->PopLocalFrame(env, NULL);
    }
    free(search.names);
}
