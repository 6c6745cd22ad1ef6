/* Decides, before a class exists, whether it is an event and whether it registers itself. */
#include "jni/agent/event_hook.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "jni/classfile/event_class.h"
#include "jni/java/java.h"
#include "jni/objects/classes.h"
#include "jni/objects/tags.h"
#include "os/hash_table.h"
#include "os/lock.h"
#include "os/log.h"
#include "os/macros.h"

/*
 * Event classes that do not register themselves, which their subclasses inherit. Asking reflection
 * would load the classes that annotations name, and one of them might be the class being loaded.
 */
struct unregistered {
    UT_hash_handle hh;
    char key[]; /* the loader's serial and the class's name */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct unregistered *unregistered;

/* The classes whose superclass this thread is loading, innermost first. */
struct loading {
    const char *name;
    jobject loader;
    const struct loading *outer;
};

static _Thread_local const struct loading *loading;

/* Says whether the class is in the table, after putting it there if `add`. */
static bool is_unregistered(const struct jfrc_jvm *jvm, jobject loader, const char *name, bool add)
{
    unsigned long long serial = jfrc_object_serial(jvm, loader);
    size_t size = strlen(name) + sizeof "ffffffffffffffff ";
    struct unregistered *entry = malloc(sizeof *entry + size), *found;
    if (!entry)
        return false;
    snprintf(entry->key, size, "%llx %s", serial, name);
    jfrc_lock(&lock);
    HASH_FIND_STR(unregistered, entry->key, found);
    if (!found && add)
        HASH_ADD_STR(unregistered, key, entry);
    jfrc_unlock(&lock);
    if (found || !add || !JFRC_HASH_ADDED(entry->hh))
        free(entry);
    return found || add;
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool may_be_event(const char *name)
{
    static const char *const plain[] = {"java/", "sun/", "jdk/internal/"};
    for (size_t i = 0; i < JFRC_COUNT(plain); i++) {
        if (starts_with(name, plain[i]))
            return starts_with(name, "jdk/internal/event/");
    }
    return true;
}

/* The VM shows a class before it loads the superclass. If that fails here, the VM will fail too, and say why.
 */
static jclass load_superclass(JNIEnv *env, jobject loader, const char *name, const char *super_name)
{
    for (const struct loading *each = loading; each; each = each->outer) {
        if (strcmp(each->name, name) == 0 && (*env)->IsSameObject(env, each->loader, loader))
            return NULL; /* it extends itself */
    }
    struct loading this_one = {name, loader, loading};
    loading = &this_one;
    jclass superclass = jfrc_java_load(env, super_name, loader);
    loading = this_one.outer;
    return superclass;
}

static enum jfrc_event_origin find_origin(const struct jfrc_jvm *jvm, JNIEnv *env,
                                          const struct jfrc_classfile *file, jclass superclass,
                                          const char *super_name)
{
    if (!jfrc_class_descends_from(jvm, env, superclass, JFRC_EVENT_CLASS))
        return JFRC_EVENT_IN_JAVA_BASE;
    jobject super_loader = NULL;
    (*jvm->jvmti)->GetClassLoader(jvm->jvmti, superclass, &super_loader);
    bool inherited = !is_unregistered(jvm, super_loader, super_name, false);
    return jfrc_event_class_is_registered(file, inherited) ? JFRC_EVENT_REGISTERED : JFRC_EVENT_UNREGISTERED;
}

static bool edit(const struct jfrc_jvm *jvm, JNIEnv *env, jobject loader, struct jfrc_classfile *file,
                 const char *name, const char *super_name)
{
    if (!loader && strcmp(name, JFRC_EVENT_CLASS) == 0) {
        jfrc_event_class_open_root(file);
        return true;
    }
    jclass superclass = may_be_event(super_name) ? load_superclass(env, loader, name, super_name) : NULL;
    if (!superclass || !jfrc_class_is_event(jvm, env, superclass))
        return false;

    enum jfrc_event_origin origin = find_origin(jvm, env, file, superclass, super_name);
    if (origin == JFRC_EVENT_UNREGISTERED)
        is_unregistered(jvm, loader, name, true);
    if (file->flags & JFRC_ACC_ABSTRACT)
        return false;
    const char *clash = jfrc_event_class_extend(file, jvm->jdk, origin);
    /* With the handler field, it was extended before, and is now being redefined from those bytes. */
    if (clash && clash != jvm->jdk->handler_field)
        jfrc_log(JFRC_LOG_WARNING, "the event class %s declares %s itself, so it cannot be recorded", name,
                 clash);
    return !clash;
}

static char *class_name(const struct jfrc_classfile *file, uint16_t index)
{
    struct jfrc_text text = jfrc_classfile_class_name(file, index);
    return text.data ? strndup(text.data, text.length) : NULL;
}

bool jfrc_event_hook_edit(const struct jfrc_jvm *jvm, JNIEnv *env, jobject loader,
                          struct jfrc_classfile *file)
{
    char *name = class_name(file, file->this_class);
    char *super_name = class_name(file, file->super_class);
    bool edited = name && super_name && edit(jvm, env, loader, file, name, super_name);
    free(name);
    free(super_name);
    return edited;
}
