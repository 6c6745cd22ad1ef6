#include "jni/objects/classes.h"

#include <stdlib.h>
#include <string.h>

#include "jfr/constants/cache.h"
#include "jni/hotspot/recorder.h"
#include "jni/java/java.h"
#include "jni/objects/tags.h"
#include "jni/objects/threads.h"
#include "os/macros.h"

enum {
    MAX_DEPTH = 32, /* a loader's class has a loader, and so on */
    LOCAL_REFERENCES = 24,
};

struct lookup {
    const struct jfrc_jvm *jvm;
    JNIEnv *env;
    int depth;
};

typedef jfrc_ref describer(struct lookup lookup, jobject object, uint64_t serial);

static jfrc_ref cached(struct lookup lookup, jobject object, describer *describe)
{
    const uint64_t words[] = {JFRC_QUERY_OBJECT, jfrc_object_serial(lookup.jvm, object)};
    if (words[1] == 0 || ++lookup.depth > MAX_DEPTH)
        return 0;
    struct jfrc_cache_query query = jfrc_cache_query_of(words, JFRC_COUNT(words));
    struct jfrc_cached found = {0};
    if (jfrc_cache_find(lookup.jvm->names, &query, &found) ||
        !jfrc_java_push_frame(lookup.env, LOCAL_REFERENCES))
        return found.ref;
    jfrc_java_thread_pause(lookup.env);
    found.ref = describe(lookup, object, words[1]);
    jfrc_java_thread_resume();
    (*lookup.env)->PopLocalFrame(lookup.env, NULL);
    if (found.ref)
        jfrc_cache_insert(lookup.jvm->names, &query, found);
    jfrc_cache_find(lookup.jvm->names, &query, &found); /* if another thread was first, only its is held */
    return found.ref;
}

jfrc_ref jfrc_symbol_ref(const struct jfrc_jvm *jvm, char *modified_utf8)
{
    return jfrc_intern_symbol(jvm->constants, jfrc_java_text_in_place(modified_utf8));
}

static jfrc_ref symbol_of_string(struct lookup lookup, jstring string)
{
    struct jfrc_text text = jfrc_java_text(lookup.env, string);
    jfrc_ref symbol = jfrc_intern_symbol(lookup.jvm->constants, text);
    jfrc_text_free(text);
    return symbol;
}

static describer describe_class;

static jfrc_ref describe_loader(struct lookup lookup, jobject loader, uint64_t serial)
{
    JNIEnv *env = lookup.env;
    /* The field, since a subclass may override getName() or have a field of that name. */
    jfieldID name =
        jfrc_java_field(env, jfrc_java_class(env, "java/lang/ClassLoader"), "name", "Ljava/lang/String;");
    const uint64_t parts[JFRC_MAX_PARTS] = {
        cached(lookup, (*env)->GetObjectClass(env, loader), describe_class),
        symbol_of_string(lookup, name ? (*env)->GetObjectField(env, loader, name) : NULL),
        serial,
    };
    return jfrc_intern_parts(lookup.jvm->constants, JFRC_CLASS_LOADERS, parts);
}

static jfrc_ref loader_ref(struct lookup lookup, jobject loader)
{
    if (loader)
        return cached(lookup, loader, describe_loader);
    char name[] = "bootstrap";
    const uint64_t parts[JFRC_MAX_PARTS] = {0, jfrc_symbol_ref(lookup.jvm, name), 0};
    return jfrc_intern_parts(lookup.jvm->constants, JFRC_CLASS_LOADERS, parts);
}

/* Calls a method that returns an Optional, and unwraps that. */
static jobject call_optional(JNIEnv *env, jobject object, const char *name, jstring argument)
{
    const char *descriptor = argument ? "(Ljava/lang/String;)Ljava/util/Optional;" : "()Ljava/util/Optional;";
    jobject optional = jfrc_java_call(env, object, name, descriptor, argument).l;
    return jfrc_java_get(env, optional, "value", "Ljava/lang/Object;");
}

static jstring module_location(JNIEnv *env, jobject module, jstring name)
{
    jobject layer = jfrc_java_call(env, module, "getLayer", "()Ljava/lang/ModuleLayer;").l;
    jobject configuration =
        jfrc_java_call(env, layer, "configuration", "()Ljava/lang/module/Configuration;").l;
    jobject resolved = call_optional(env, configuration, "findModule", name);
    jobject reference = jfrc_java_call(env, resolved, "reference", "()Ljava/lang/module/ModuleReference;").l;
    return jfrc_java_call(env, call_optional(env, reference, "location", NULL), "toString",
                          "()Ljava/lang/String;")
        .l;
}

static jfrc_ref describe_module(struct lookup lookup, jobject module, uint64_t serial JFRC_UNUSED)
{
    JNIEnv *env = lookup.env;
    jstring name = jfrc_java_get(env, module, "name", "Ljava/lang/String;");
    jobject descriptor = jfrc_java_get(env, module, "descriptor", "Ljava/lang/module/ModuleDescriptor;");
    const uint64_t parts[JFRC_MAX_PARTS] = {
        symbol_of_string(lookup, name),
        symbol_of_string(lookup, call_optional(env, descriptor, "rawVersion", NULL)),
        symbol_of_string(lookup, name ? module_location(env, module, name) : NULL),
        loader_ref(lookup, jfrc_java_get(env, module, "loader", "Ljava/lang/ClassLoader;")),
    };
    return jfrc_intern_parts(lookup.jvm->constants, JFRC_MODULES, parts);
}

/* False if the stack or the heap is too full to ask. */
static bool ask_if_exported(JNIEnv *env, jobject module, char *package, bool *is_exported)
{
    for (char *slash = package; (slash = strchr(slash, '/'));)
        *slash = '.';
    jstring name = (*env)->NewStringUTF(env, package);
    for (char *dot = package; (dot = strchr(dot, '.'));)
        *dot = '/';
    jmethodID method = name ? (*env)->GetMethodID(env, (*env)->GetObjectClass(env, module), "isExported",
                                                  "(Ljava/lang/String;)Z")
                            : NULL;
    *is_exported = method && (*env)->CallBooleanMethod(env, module, method, name);
    return !jfrc_java_failed(env) && method;
}

/* An array is in the package of its elements. Overwrites `class_name`. */
static jfrc_ref package_ref(struct lookup lookup, jclass class, char *class_name)
{
    size_t dimensions = strspn(class_name, "[");
    char *package = class_name + dimensions + (dimensions > 0);
    char *end = strrchr(package, '/');
    if (end && end[1] >= '0' && end[1] <= '9') /* JDK 11 puts one before the number of a lambda's class too */
        end = memrchr(package, '/', (size_t)(end - package));
    if (!end)
        return 0;
    *end = '\0';
    jobject module = lookup.jvm->jdk->lacks_modules ? NULL : (*lookup.env)->GetModule(lookup.env, class);
    bool exported = true;
    if (jfrc_java_failed(lookup.env) || (module && !ask_if_exported(lookup.env, module, package, &exported)))
        return 0;
    const uint64_t parts[JFRC_MAX_PARTS] = {jfrc_symbol_ref(lookup.jvm, package),
                                            module ? cached(lookup, module, describe_module) : 0, exported};
    return jfrc_intern_parts(lookup.jvm->constants, JFRC_PACKAGES, parts);
}

static const char *primitive_name(char code)
{
    static const char codes[] = "ZBCSIJFDV";
    static const char *const names[] = {"boolean", "byte",  "char",   "short", "int",
                                        "long",    "float", "double", "void"};
    const char *found = strchr(codes, code);
    return found ? names[found - codes] : NULL;
}

char *jfrc_class_name(const struct jfrc_jvm *jvm, jclass class)
{
    char *name;
    if ((*jvm->jvmti)->GetClassSignature(jvm->jvmti, class, &name, NULL) != JVMTI_ERROR_NONE)
        return NULL;
    if (name[0] == 'L') {
        size_t length = strlen(name) - 2;
        memmove(name, name + 1, length);
        name[length] = '\0';
    }
    return name;
}

static jfrc_ref describe_class(struct lookup lookup, jobject class, uint64_t serial JFRC_UNUSED)
{
    jvmtiEnv *jvmti = lookup.jvm->jvmti;
    jint status = 0, modifiers = 0;
    jobject loader = NULL;
    (*jvmti)->GetClassStatus(jvmti, class, &status);
    (*jvmti)->GetClassModifiers(jvmti, class, &modifiers);
    (*jvmti)->GetClassLoader(jvmti, class, &loader);
    char *name = jfrc_class_name(lookup.jvm, class);
    const char *primitive = name && (status & JVMTI_CLASS_STATUS_PRIMITIVE) ? primitive_name(name[0]) : NULL;
    char *spelling = name ? strdup(primitive ? primitive : name) : NULL;

    jfrc_ref ref = 0;
    if (spelling) {
        /* Only in the signature of a hidden class is there a dot. */
        char *dot = strrchr(spelling, '.');
        if (dot)
            *dot = lookup.jvm->jdk->has_slash_in_hidden_names ? '/' : '+';
        const uint64_t parts[JFRC_MAX_PARTS] = {
            loader_ref(lookup, loader), jfrc_symbol_ref(lookup.jvm, spelling),
            package_ref(lookup, class, name), (uint32_t)modifiers & ~(uint32_t)JFRC_ACC_SUPER, dot != NULL};
        ref = jfrc_intern_parts_as(lookup.jvm->constants, JFRC_CLASSES,
                                   primitive ? 0 : jfrc_hotspot_class_id(lookup.env, class), parts);
    }
    free(spelling);
    jfrc_jvmti_free(jvmti, name);
    return ref;
}

jfrc_ref jfrc_class_ref(const struct jfrc_jvm *jvm, JNIEnv *env, jclass class)
{
    return cached((struct lookup){jvm, env, 0}, class, describe_class);
}

jfrc_ref jfrc_loader_ref(const struct jfrc_jvm *jvm, JNIEnv *env, jobject loader)
{
    return loader_ref((struct lookup){jvm, env, 0}, loader);
}

bool jfrc_class_descends_from(const struct jfrc_jvm *jvm, JNIEnv *env, jclass class, const char *ancestor)
{
    /* By name, so that nothing is loaded for the sake of asking. */
    bool found = false;
    for (jclass each = (*env)->NewLocalRef(env, class), next; each; each = next) {
        char *name = jfrc_class_name(jvm, each);
        found = name && strcmp(name, ancestor) == 0;
        jfrc_jvmti_free(jvm->jvmti, name);
        next = found ? NULL : (*env)->GetSuperclass(env, each);
        (*env)->DeleteLocalRef(env, each);
    }
    return found;
}

bool jfrc_class_is_event(const struct jfrc_jvm *jvm, JNIEnv *env, jclass class)
{
    return jfrc_class_descends_from(jvm, env, class, JFRC_BASE_EVENT_CLASS) ||
           jfrc_class_descends_from(jvm, env, class, JFRC_EVENT_CLASS);
}
