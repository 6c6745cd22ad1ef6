/* Compares two of the collector's roots and follows neither: the carrier's, and a weak reference of ours. */
#include "jni/hotspot/mount.h"

#include "jni/hotspot/threads.h"
#include "jni/hotspot/vm_structs.h"
#include "jni/java/java.h"

enum {
    REFERENCE_KIND_BITS = 3
};

struct root {
    const volatile uintptr_t *place;
    uintptr_t first_value;
};

static _Thread_local struct mount {
    jweak thread;
    struct root carried, noted;
} the_mount;

static struct root root_at(uintptr_t address)
{
    const volatile uintptr_t *place = (const volatile uintptr_t *)address;
    return (struct root){place, *place};
}

void jfrc_mount_forget(JNIEnv *env)
{
    if (the_mount.thread)
        (*env)->DeleteWeakGlobalRef(env, the_mount.thread);
    the_mount.thread = NULL;
}

const void *jfrc_mount_note(JNIEnv *env, jobject thread)
{
    static _Atomic ptrdiff_t offset;
    if (!offset)
        offset = jfrc_vm_field_find("JavaThread", "_vthread").offset;
    const char *carrier = jfrc_hotspot_current_thread(env);
    jfrc_mount_forget(env);
    jweak weak = carrier && offset > 0 ? (*env)->NewWeakGlobalRef(env, thread) : NULL;
    if (jfrc_java_failed(env) || !weak)
        return NULL;
    the_mount = (struct mount){weak, root_at(jfrc_vm_u64(carrier, offset)),
                               root_at((uintptr_t)weak & ~(uintptr_t)REFERENCE_KIND_BITS)};
    return &the_mount;
}

/* ZGC may give one object different bits in two roots, so it also counts if neither has changed. */
bool jfrc_mount_lasts(const void *given)
{
    const struct mount *mount = given;
    uintptr_t carried = *mount->carried.place, noted = *mount->noted.place;
    return carried == noted || (carried == mount->carried.first_value && noted == mount->noted.first_value);
}
