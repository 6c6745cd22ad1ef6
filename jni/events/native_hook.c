#include "jni/events/native_hook.h"

#include <dlfcn.h>

#include "jni/java.h"
#include "jni/stacks/vm_structs.h"

/* JNI does not tell what a method is bound to. HotSpot keeps it right behind the Method. */
static void *bound_function(JNIEnv *env, jclass class, const struct jfrc_native_hook *hook)
{
    jmethodID method = (hook->is_static ? (*env)->GetStaticMethodID
                                        : (*env)->GetMethodID)(env, class, hook->name, hook->descriptor);
    size_t method_bytes = jfrc_vm_type_bytes("Method");
    if (jfrc_java_failed(env) || !method || method_bytes == 0)
        return NULL;
    const char *function = jfrc_vm_pointer(jfrc_vm_pointer(method, 0), (ptrdiff_t)method_bytes);
    return dladdr(function, &(Dl_info){0}) ? (void *)(uintptr_t)function : NULL;
}

static bool is_in_vm(const void *function)
{
    Dl_info found, vm;
    return dladdr(function, &found) &&
           dladdr(jfrc_vm_field_find("Universe", "_collectedHeap").address, &vm) &&
           found.dli_fbase == vm.dli_fbase;
}

static bool bind(JNIEnv *env, jclass class, const struct jfrc_native_hook *hook, void *function)
{
    JNINativeMethod method = jfrc_java_native(hook->name, hook->descriptor, function);
    bool is_bound = (*env)->RegisterNatives(env, class, &method, 1) == JNI_OK;
    return !jfrc_java_failed(env) && is_bound;
}

const char *jfrc_native_hook_turn(JNIEnv *env, struct jfrc_native_hook *hook, bool on)
{
    if (on == hook->is_in_place)
        return NULL;
    jclass class = (*env)->FindClass(env, hook->class_name);
    void *bound = !jfrc_java_failed(env) && class ? bound_function(env, class, hook) : NULL;
    if (!on) {
        /* If another agent has wrapped our wrapper, that stays in its chain. */
        hook->is_in_place =
            bound == hook->wrapper ? !bind(env, class, hook, hook->original) : !is_in_vm(bound);
        return NULL;
    }
    void *original = bound && hook->symbol ? dlsym(RTLD_DEFAULT, hook->symbol) : bound;
    if (original) {
        hook->original = original;
        hook->is_in_place = bind(env, class, hook, hook->wrapper);
    }
    return hook->is_in_place ? NULL : "this VM's native method cannot be wrapped";
}
