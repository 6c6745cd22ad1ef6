#include "jni/hotspot/threads.h"

#include <limits.h>
#include <pthread.h>

#include "jni/hotspot/layout.h"
#include "jni/hotspot/vm_structs.h"
#include "os/memory.h"

void jfrc_hotspot_prepare(const struct jfrc_jvm *jvm, JNIEnv *env)
{
    jfrc_hotspot_layout_find(jvm, env);
}

bool jfrc_hotspot_can_walk(void)
{
    return jfrc_hotspot_is_known();
}

const void *jfrc_hotspot_current_thread(JNIEnv *env)
{
    return jfrc_hotspot_is_known() ? jfrc_hotspot_thread(env) : NULL;
}

const void *jfrc_hotspot_find_thread(JNIEnv *env, jthread thread)
{
    return jfrc_hotspot_is_known()
               ? (const void *)(uintptr_t)(*env)->GetLongField(env, thread, jfrc_hotspot.thread_field)
               : NULL;
}

uintptr_t jfrc_hotspot_entered_monitor(JNIEnv *env)
{
    return jfrc_hotspot_is_known()
               ? jfrc_vm_u64(jfrc_hotspot_thread(env), jfrc_hotspot.thread_entered_monitor)
               : 0;
}

uintptr_t jfrc_hotspot_awaited_monitor(JNIEnv *env)
{
    return jfrc_hotspot_is_known()
               ? jfrc_vm_u64(jfrc_hotspot_thread(env), jfrc_hotspot.thread_awaited_monitor)
               : 0;
}

pid_t jfrc_hotspot_os_id(const void *thread)
{
    return jfrc_vm_int(jfrc_vm_pointer(thread, jfrc_hotspot.thread_os_thread), jfrc_hotspot.os_thread_id);
}

/* The VM clears the Thread's field before it frees what that points to. */
pid_t jfrc_hotspot_find_os_id(JNIEnv *env, jthread thread)
{
    struct jfrc_peeker peeker = {.trust = JFRC_TRUST_NOT};
    const char *found = jfrc_hotspot_find_thread(env, thread), *os_thread;
    pid_t id;
    return found &&
                   jfrc_peek(&peeker, (void *)&os_thread, found + jfrc_hotspot.thread_os_thread,
                             sizeof os_thread) &&
                   os_thread && jfrc_peek(&peeker, &id, os_thread + jfrc_hotspot.os_thread_id, sizeof id) &&
                   jfrc_hotspot_find_thread(env, thread) == found
               ? id
               : 0;
}

static _Atomic int thread_key = -1;

/* The key's value is the VM's object for the thread, and so the nearest below the JNIEnv, which lies in it.
 */
void jfrc_hotspot_find_thread_key(JNIEnv *env)
{
    uintptr_t least_bytes = 8 << 10;
    int nearest = -1;
    for (int key = 0; key < PTHREAD_KEYS_MAX; key++) {
        uintptr_t bytes = (uintptr_t)env - (uintptr_t)pthread_getspecific((pthread_key_t)key);
        if (bytes > 0 && bytes < least_bytes) {
            least_bytes = bytes;
            nearest = key;
        }
    }
    thread_key = nearest;
}

bool jfrc_hotspot_knows_caller(void)
{
    int key = thread_key;
    return key >= 0 && pthread_getspecific((pthread_key_t)key);
}

jfrc_holds_lock_fn *jfrc_hotspot_find_holds_lock(void)
{
    return jfrc_vm_symbol("JVM_HoldsLock");
}

bool jfrc_hotspot_is_in_java(const void *thread)
{
    return jfrc_vm_int(thread, jfrc_hotspot.thread_state) == jfrc_hotspot.state_in_java;
}

bool jfrc_hotspot_is_in_native(const void *thread)
{
    return jfrc_vm_int(thread, jfrc_hotspot.thread_state) == jfrc_hotspot.state_in_native;
}

uintptr_t jfrc_hotspot_object_address(jobject object)
{
    return object ? jfrc_vm_u64(object, 0) : 0;
}
