#include "jni/hotspot/method_wrapper.h"

#include <dlfcn.h>
#include <string.h>

#include "jni/hotspot/frames.h"
#include "jni/hotspot/vm_structs.h"
#include "jni/java/java.h"
#include "jni/jdk/jvm.h"

/* Another agent may have made the method plain Java, which calls a native whose name has a prefix. */
static jmethodID find_native(jclass class, const struct jfrc_method_wrapper *wrapper)
{
    jvmtiEnv *jvmti = jfrc_jvm_if_ready()->jvmti;
    jint count = 0;
    jmethodID *methods = NULL, found = NULL;
    size_t found_length = SIZE_MAX, wanted_length = strlen(wrapper->name);
    (*jvmti)->GetClassMethods(jvmti, class, &count, &methods);
    for (jint i = 0; i < count; i++) {
        jboolean is_native = JNI_FALSE;
        char *name, *descriptor;
        (*jvmti)->IsMethodNative(jvmti, methods[i], &is_native);
        if (!is_native ||
            (*jvmti)->GetMethodName(jvmti, methods[i], &name, &descriptor, NULL) != JVMTI_ERROR_NONE)
            continue;
        size_t length = strlen(name);
        if (length >= wanted_length && length < found_length &&
            strcmp(name + length - wanted_length, wrapper->name) == 0 &&
            strcmp(descriptor, wrapper->descriptor) == 0) {
            found = methods[i];
            found_length = length;
        }
        jfrc_jvmti_free(jvmti, name);
        jfrc_jvmti_free(jvmti, descriptor);
    }
    jfrc_jvmti_free(jvmti, methods);
    return found;
}

/* JNI does not tell what a method is bound to. HotSpot keeps it right behind the Method. */
static const void *function_of(jmethodID id)
{
    const char *method = jfrc_hotspot_method_version(id);
    return method ? jfrc_vm_pointer(method, (ptrdiff_t)jfrc_vm_method_bytes()) : NULL;
}

static void *bound_function(JNIEnv *env, jclass class, struct jfrc_method_wrapper *wrapper)
{
    /* This also initialises the class, which binds its natives. */
    jmethodID method = (wrapper->is_static ? (*env)->GetStaticMethodID : (*env)->GetMethodID)(
        env, class, wrapper->name, wrapper->descriptor);
    wrapper->method = !jfrc_java_failed(env) && method ? find_native(class, wrapper) : NULL;
    const void *function = function_of(wrapper->method);
    return function && dladdr(function, &(Dl_info){0}) ? (void *)(uintptr_t)function : NULL;
}

static bool is_in_vm(const void *function)
{
    Dl_info found, vm;
    return dladdr(function, &found) &&
           dladdr(jfrc_vm_field_find("Universe", "_collectedHeap").address, &vm) &&
           found.dli_fbase == vm.dli_fbase;
}

static bool bind(JNIEnv *env, jclass class, const struct jfrc_method_wrapper *wrapper, void *function)
{
    JNINativeMethod method = jfrc_java_native(wrapper->name, wrapper->descriptor, function);
    return jfrc_java_bind(env, class, &method, 1);
}

const char *jfrc_method_wrapper_turn(JNIEnv *env, struct jfrc_method_wrapper *wrapper, bool on)
{
    if (on == wrapper->is_in_place && (!on || wrapper->symbol))
        return NULL;
    jclass class = (*env)->FindClass(env, wrapper->class_name);
    void *bound = !jfrc_java_failed(env) && class ? bound_function(env, class, wrapper) : NULL;
    if (!on) {
        /* If another agent has wrapped our wrapper, that stays in its chain. */
        wrapper->is_in_place =
            bound == wrapper->function ? !bind(env, class, wrapper, wrapper->original) : !is_in_vm(bound);
        return NULL;
    }
    wrapper->seen = wrapper->function;
    if (bound && !wrapper->symbol && !is_in_vm(bound)) {
        /* An agent that watches bindings would take ours for the original, and the two would call each other.
         */
        return wrapper->is_in_place ? NULL : "another agent has bound the native method";
    }
    void *original = bound && wrapper->symbol ? dlsym(RTLD_DEFAULT, wrapper->symbol) : bound;
    if (original) {
        wrapper->original = original;
        wrapper->is_in_place = bind(env, class, wrapper, wrapper->function);
    }
    return wrapper->is_in_place ? NULL : "this VM's native method cannot be wrapped";
}

bool jfrc_method_wrapper_mend(JNIEnv *env, struct jfrc_method_wrapper *wrapper)
{
    if (!wrapper->method || function_of(wrapper->method) == wrapper->seen || !jfrc_java_push_frame(env, 16))
        return false;
    jclass class = (*env)->FindClass(env, wrapper->class_name);
    void *bound = !jfrc_java_failed(env) && class ? bound_function(env, class, wrapper) : NULL;
    bool was_in_place = wrapper->is_in_place;
    wrapper->seen = function_of(wrapper->method);
    if (bound && is_in_vm(bound))
        jfrc_method_wrapper_turn(env, wrapper, true);
    (*env)->PopLocalFrame(env, NULL);
    return was_in_place && bound && bound != wrapper->function;
}
