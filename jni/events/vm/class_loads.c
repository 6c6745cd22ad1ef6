/* jdk.ClassLoad. */
#include "jni/events/source/pending.h"
#include "jni/events/source/source.h"
#include "os/clock.h"

static struct jfrc_vm_type class_load_type = {.name = "jdk.ClassLoad"};

/* JVMTI tells only that it has been loaded, so it takes no time, and any threshold leaves it out. */
static void JNICALL on_class_load(jvmtiEnv *jvmti JFRC_UNUSED, JNIEnv *env, jthread thread JFRC_UNUSED,
                                  jclass class)
{
    if (jfrc_vm_type_settings(&class_load_type)->threshold_ticks > 0)
        return;
    struct jfrc_pending *event = jfrc_pending_of_caller(env, &class_load_type, jfrc_clock_ticks());
    if (event) {
        jfrc_pending_set_class(env, event, "loadedClass", class);
        event->loader_field = "definingClassLoader";
        jfrc_pending_submit(event);
    }
}

static const char *turn_classes(JNIEnv *env JFRC_UNUSED, bool on)
{
    return jfrc_source_watch(JVMTI_EVENT_CLASS_LOAD, JFRC_CALLBACK(ClassLoad), on_class_load, NULL, on)
               ? NULL
               : "this VM's JVMTI does not tell of it";
}

const struct jfrc_source jfrc_class_load_source = {JFRC_TYPES(&class_load_type), turn_classes, NULL};
