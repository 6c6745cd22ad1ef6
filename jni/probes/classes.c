#include "jni/probes/classes.h"

#include <fnmatch.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "attach/error.h"
#include "attach/request.h"
#include "jni/java/java.h"
#include "jni/objects/classes.h"
#include "jni/probes/hooks.h"
#include "jni/probes/instrument.h"
#include "jni/probes/running.h"
#include "jni/stacks/stacks.h"
#include "os/log.h"
#include "os/macros.h"

enum {
    BATCH_CLASSES = 64 /* each batch stops the application once */
};

struct plan {
    unsigned groups;
    char *patterns; /* with slashes for dots; each ends in NUL, and an empty one ends the list */
};

/* Guards these. Only the thread in jfrc_probed_classes_set() changes the plan, so it reads without. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct plan plan;
static size_t left_out_count;
static char first_left_out[512];

static struct jfrc_running_calls running; /* at the last change that found any; not for the hook */

static void leave_out(const char *name, const char *why)
{
    pthread_mutex_lock(&lock);
    bool is_first = left_out_count++ == 0;
    if (is_first)
        snprintf(first_left_out, sizeof first_left_out, "%s: %s", name, why);
    pthread_mutex_unlock(&lock);
    jfrc_log(is_first ? JFRC_LOG_WARNING : JFRC_LOG_INFO, "cannot switch all the probes in %s: %s", name,
             why);
}

void jfrc_probed_classes_report(FILE *out)
{
    if (running.count > 0)
        fprintf(out,
                "Running calls that have no probes and stay interpreted until they return: %zu, such as %s\n",
                running.count, running.example);
    pthread_mutex_lock(&lock);
    if (left_out_count > 0)
        fprintf(out, "Classes that lack probes: %zu, the first being %s\n", left_out_count, first_left_out);
    pthread_mutex_unlock(&lock);
}

/*
 * The hooks themselves; the recorder and the JDK's events, some of which JDK 25 cannot instrument twice; and
 * what switches a virtual thread's stack.
 */
static bool is_untouchable(const char *name)
{
    static const char *const prefixes[] = {JFRC_HOOKS_CLASS, "jdk/jfr/", "jdk/internal/event/",
                                           "jdk/internal/vm/Continuation"};
    for (size_t i = 0; i < JFRC_COUNT(prefixes); i++) {
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    }
    return false;
}

static unsigned groups_for(const struct plan *by, const char *name)
{
    if (!by->groups || is_untouchable(name))
        return 0;
    for (const char *pattern = by->patterns; *pattern; pattern += strlen(pattern) + 1) {
        if (fnmatch(pattern, name, FNM_NOESCAPE) == 0)
            return by->groups;
    }
    return by->groups & ~(unsigned)JFRC_PROBES_METHOD;
}

static void edit_class(JNIEnv *env, jobject loader, struct jfrc_classfile *file, const char *name,
                       jint *new_size, unsigned char **new_data)
{
    pthread_mutex_lock(&lock);
    unsigned groups = groups_for(&plan, name);
    pthread_mutex_unlock(&lock);
    struct jfrc_instrumented result = groups ? jfrc_instrument(file, groups) : (struct jfrc_instrumented){0};
    if (result.edited_count > 0 && !jfrc_hooks_are_visible(env, loader))
        leave_out(name, "its loader hides " JFRC_HOOKS_CLASS);
    else if (result.edited_count > 0 &&
             !jfrc_classfile_hand_back(file, jfrc_probes_jvmti, new_size, new_data))
        leave_out(name, "it has too many constants");
    else if (result.too_large_count > 0)
        leave_out(name, "a method would be too large, or there are too many");
}

/* A file that makes no sense is left for the VM to refuse. */
static void JNICALL on_class_file(jvmtiEnv *jvmti JFRC_UNUSED, JNIEnv *env, jclass redefined JFRC_UNUSED,
                                  jobject loader, const char *given_name JFRC_UNUSED,
                                  jobject protection_domain JFRC_UNUSED, jint size, const unsigned char *data,
                                  jint *new_size, unsigned char **new_data)
{
    if (!jfrc_java_push_frame(env, 4))
        return;
    struct jfrc_classfile file;
    if (jfrc_classfile_parse(&file, data, (size_t)size)) {
        struct jfrc_text text =
            jfrc_classfile_class_name(&file, file.this_class); /* a loader need give none */
        char *name = text.data ? strndup(text.data, text.length) : NULL;
        if (name)
            edit_class(env, loader, &file, name, new_size, new_data);
        free(name);
    }
    jfrc_classfile_free(&file);
    (*env)->PopLocalFrame(env, NULL);
}

void jfrc_probed_classes_add_callbacks(jvmtiEventCallbacks *callbacks)
{
    callbacks->ClassFileLoadHook = on_class_file;
}

/* A class file with the class's constants and nothing else. */
static void put_constants(jclass class, struct jfrc_bytes *out)
{
    jvmtiEnv *jvmti = jfrc_probes_jvmti;
    jint count, size;
    unsigned char *constants;
    if ((*jvmti)->GetConstantPool(jvmti, class, &count, &size, &constants) != JVMTI_ERROR_NONE)
        return;
    jfrc_bytes_put_big_endian(out, UINT64_C(0xcafebabe00000000), 8);
    jfrc_put_u2(out, (size_t)count);
    jfrc_bytes_put(out, constants, (size_t)size);
    jfrc_bytes_put(out, (const uint8_t[14]){0}, 14);
    jfrc_jvmti_free(jvmti, constants);
}

/* Looking is far cheaper than retransforming, which also drops the class's compiled code. True if unsure. */
static bool has_sites(jclass class, unsigned groups)
{
    jvmtiEnv *jvmti = jfrc_probes_jvmti;
    jint count;
    jmethodID *methods;
    if ((*jvmti)->GetClassMethods(jvmti, class, &count, &methods) != JVMTI_ERROR_NONE)
        return true;
    struct jfrc_bytes bytes = {0};
    struct jfrc_classfile file = {0};
    put_constants(class, &bytes);
    bool is_found = !bytes.data || !jfrc_classfile_parse(&file, bytes.data, bytes.size);
    for (jint i = 0; i < count && !is_found; i++) {
        jint flags = 0, size;
        unsigned char *code;
        if ((*jvmti)->GetBytecodes(jvmti, methods[i], &size, &code) != JVMTI_ERROR_NONE)
            continue;
        (*jvmti)->GetMethodModifiers(jvmti, methods[i], &flags);
        is_found =
            groups & jfrc_instrument_find_groups(&file, (uint16_t)flags,
                                                 &(struct jfrc_code){.bytes = code, .size = (size_t)size});
        jfrc_jvmti_free(jvmti, code);
    }
    jfrc_classfile_free(&file);
    jfrc_bytes_free(&bytes);
    jfrc_jvmti_free(jvmti, methods);
    return is_found;
}

static jint status_of(jclass class)
{
    jint status = JVMTI_CLASS_STATUS_ERROR;
    (*jfrc_probes_jvmti)->GetClassStatus(jfrc_probes_jvmti, class, &status);
    return status;
}

static bool is_root(struct jfrc_class_name name)
{
    return strcmp(name.text, "java/lang/Object") == 0;
}

/* JDK 8 calls a lambda's class modifiable, and crashes if asked for its constants. Its name ends in a number.
 */
static bool is_anonymous(struct jfrc_class_name name)
{
    const char *last = strrchr(name.text, '/');
    return last && last[1] >= '0' && last[1] <= '9';
}

/* jdk.jfr would run its initialiser on our thread, too early and under a lock. */
static bool is_unused_event(JNIEnv *env, jclass class)
{
    return !(status_of(class) & JVMTI_CLASS_STATUS_INITIALIZED) &&
           jfrc_class_is_event(&(struct jfrc_jvm){.jvmti = jfrc_probes_jvmti}, env, class);
}

static bool must_change(JNIEnv *env, jclass class, const struct plan *old)
{
    jvmtiEnv *jvmti = jfrc_probes_jvmti;
    jboolean is_modifiable = JNI_FALSE;
    (*jvmti)->IsModifiableClass(jvmti, class, &is_modifiable);
    if (!is_modifiable || (status_of(class) & JVMTI_CLASS_STATUS_ERROR))
        return false;
    struct jfrc_class_name name = jfrc_class_name_of(class);
    unsigned groups = is_anonymous(name) ? 0 : groups_for(old, name.text) ^ groups_for(&plan, name.text);
    bool must = (groups & JFRC_PROBES_METHOD) || ((groups & JFRC_PROBES_ALLOC) && is_root(name)) ||
                (groups && has_sites(class, groups));
    jfrc_jvmti_free(jvmti, name.signature);
    return must && !is_unused_event(env, class);
}

/* False if the probes would be of no use without this class. One that cannot be linked can never run. */
static bool can_do_without(jclass class, jvmtiError error)
{
    jvmtiEnv *jvmti = jfrc_probes_jvmti;
    struct jfrc_class_name name = jfrc_class_name_of(class);
    char *why = NULL;
    (*jvmti)->GetErrorName(jvmti, error, &why);
    bool can =
        !is_root(name) || jfrc_attach_fail("this JVM cannot retransform %s: %s", name.text, why ? why : "?");
    if (can && (status_of(class) & JVMTI_CLASS_STATUS_PREPARED))
        leave_out(name.text, why ? why : "?");
    jfrc_jvmti_free(jvmti, why);
    jfrc_jvmti_free(jvmti, name.signature);
    return can;
}

/* One class that the VM refuses fails its whole batch. */
static bool retransform(const jclass *classes, jint count)
{
    if (count <= BATCH_CLASSES) {
        jvmtiError error = (*jfrc_probes_jvmti)->RetransformClasses(jfrc_probes_jvmti, count, classes);
        jfrc_stacks_forget();
        if (error == JVMTI_ERROR_NONE || error == JVMTI_ERROR_WRONG_PHASE)
            return true;
        if (count == 1)
            return can_do_without(classes[0], error);
    }
    bool is_first_done = retransform(classes, count / 2);
    return retransform(classes + count / 2, count - count / 2) && is_first_done;
}

/* As global references: JDK 11's -Xcheck:jni would hold local ones against every hook that runs meanwhile. */
static bool list_changed(JNIEnv *env, const struct plan *old, jclass **classes, jint *chosen_count)
{
    if (!jfrc_java_push_frame(env, 16))
        return false;
    jint count = 0;
    bool is_listed =
        (*jfrc_probes_jvmti)->GetLoadedClasses(jfrc_probes_jvmti, &count, classes) == JVMTI_ERROR_NONE;
    jfrc_java_count_references(env, count);
    for (jint i = 0; i < count && is_listed; i++) {
        if (must_change(env, (*classes)[i], old))
            is_listed = ((*classes)[(*chosen_count)++] = (*env)->NewGlobalRef(env, (*classes)[i])) != NULL;
    }
    (*env)->PopLocalFrame(env, NULL);
    return is_listed;
}

static bool retransform_changed(JNIEnv *env, const struct plan *old)
{
    jclass *classes = NULL;
    jint count = 0;
    bool is_done =
        list_changed(env, old, &classes, &count) || jfrc_attach_fail("cannot list the JVM's classes");
    struct jfrc_running_calls found = {0};
    if (is_done && plan.groups && count > 0)
        jfrc_running_calls_find(env, classes, (size_t)count, &found);
    if (found.count > 0 || !old->groups)
        running = found;
    is_done = is_done && (count == 0 || retransform(classes, count));
    for (jint i = 0; i < count; i++)
        (*env)->DeleteGlobalRef(env, classes[i]);
    jfrc_jvmti_free(jfrc_probes_jvmti, classes);
    return is_done;
}

static char *split_patterns(const char *filter)
{
    char *patterns = calloc(strlen(filter) + 2, 1);
    for (size_t i = 0; patterns && filter[i]; i++)
        patterns[i] = (char)(filter[i] == ',' ? '\0' : filter[i] == '.' ? '/' : filter[i]);
    return patterns;
}

/* The VM asks it whether a class may see the hooks. If it has hooks itself, that question never ends. */
static bool has_own_security_manager(JNIEnv *env)
{
    if (!jfrc_java_push_frame(env, 8))
        return false;
    jobject manager =
        jfrc_java_call_static(env, "java/lang/System", "getSecurityManager", "()Ljava/lang/SecurityManager;");
    jobject loader = NULL;
    if (!jfrc_java_failed(env) && manager)
        (*jfrc_probes_jvmti)
            ->GetClassLoader(jfrc_probes_jvmti, (*env)->GetObjectClass(env, manager), &loader);
    bool is_own = loader != NULL;
    (*env)->PopLocalFrame(env, NULL);
    return is_own;
}

bool jfrc_probed_classes_set(JNIEnv *env, unsigned groups, const char *filter)
{
    if ((groups & ~plan.groups) && has_own_security_manager(env))
        return jfrc_attach_fail("the application has a SecurityManager of its own, which probes would break");
    struct plan old = plan, new = {groups, split_patterns(filter)};
    if (!new.patterns)
        return jfrc_attach_fail("the JVM is out of memory");
    pthread_mutex_lock(&lock);
    plan = new;
    if (!old.groups)
        left_out_count = 0;
    pthread_mutex_unlock(&lock);

    /* The VM starts each retransformation from the class file as it was before our hook. */
    jvmtiEnv *jvmti = jfrc_probes_jvmti;
    (*jvmti)->SetEventNotificationMode(jvmti, groups ? JVMTI_ENABLE : JVMTI_DISABLE,
                                       JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, NULL);
    bool is_done = retransform_changed(env, &old);
    free(old.patterns);
    return is_done;
}
