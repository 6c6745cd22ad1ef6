#include "jni/events/periodic/periodic.h"

#include <string.h>

#include "jfr/archive/secrets.h"
#include "jfr/emit/system.h"
#include "jni/events/periodic/emitters.h"
#include "jni/java/java.h"

/* Those that are never imported tell of our clock, or have arguments whose ends are needed to mask secrets.
 */
static struct periodic {
    struct jfrc_vm_type type;
    jfrc_emitter *emit; /* one or the other */
    jfrc_system_emitter *emit_system;
} periodic[] = {
    {{.name = "jdk.BooleanFlag"}, .emit = jfrc_emit_flags},
    {{.name = "jdk.CPUInformation"}, .emit_system = jfrc_emit_cpu},
    {{.name = "jdk.CPULoad"}, .emit_system = jfrc_emit_cpu_load},
    {{.name = "jdk.CPUTimeStampCounter", true}, .emit_system = jfrc_emit_time_stamp_counter},
    {{.name = "jdk.ClassLoadingStatistics"}, .emit = jfrc_emit_class_counts},
    {{.name = "jdk.DoubleFlag"}, .emit = jfrc_emit_flags},
    {{.name = "jdk.GCConfiguration"}, .emit = jfrc_emit_gc_configuration},
    {{.name = "jdk.GCHeapConfiguration"}, .emit = jfrc_emit_heap_configuration},
    {{.name = "jdk.InitialEnvironmentVariable", true}, .emit_system = jfrc_emit_environment},
    {{.name = "jdk.InitialSystemProperty", true}, .emit = jfrc_emit_properties},
    {{.name = "jdk.IntFlag"}, .emit = jfrc_emit_flags},
    {{.name = "jdk.JVMInformation", true}, .emit = jfrc_emit_jvm},
    {{.name = "jdk.JavaThreadStatistics"}, .emit = jfrc_emit_thread_counts},
    {{.name = "jdk.LongFlag"}, .emit = jfrc_emit_flags},
    {{.name = "jdk.NativeLibrary"}, .emit_system = jfrc_emit_libraries},
    {{.name = "jdk.OSInformation"}, .emit_system = jfrc_emit_os},
    {{.name = "jdk.PhysicalMemory"}, .emit = jfrc_emit_physical_memory},
    {{.name = "jdk.ResidentSetSize"}, .emit_system = jfrc_emit_resident_set},
    {{.name = "jdk.StringFlag"}, .emit = jfrc_emit_flags},
    {{.name = "jdk.SwapSpace"}, .emit_system = jfrc_emit_swap_space},
    {{.name = "jdk.SystemProcess", true}, .emit_system = jfrc_emit_processes},
    {{.name = "jdk.ThreadAllocationStatistics"}, .emit = jfrc_emit_thread_allocations},
    {{.name = "jdk.ThreadCPULoad"}, .emit = jfrc_emit_thread_loads},
    {{.name = "jdk.ThreadDump"}, .emit = jfrc_emit_thread_dump},
    {{.name = "jdk.UnsignedIntFlag"}, .emit = jfrc_emit_flags},
    {{.name = "jdk.UnsignedLongFlag"}, .emit = jfrc_emit_flags},
};

bool jfrc_periodic_take_options(const struct jfrc_options *options)
{
    const struct jfrc_option *secrets = jfrc_options_find(options, "secrets");
    return !secrets || jfrc_secrets_choose(secrets->text);
}

static struct periodic *find(const char *name)
{
    for (size_t i = 0; name && i < JFRC_COUNT(periodic); i++) {
        if (strcmp(name, periodic[i].type.name) == 0)
            return &periodic[i];
    }
    return NULL;
}

bool jfrc_periodic_is_ours(int64_t type_id)
{
    const struct periodic *found = find(jfrc_vm_type_name(type_id));
    return found && (!jfrc_vm_events_are_imported || found->type.is_never_imported);
}

bool jfrc_periodic_emit(JNIEnv *env, int64_t type_id, uint64_t ticks)
{
    struct periodic *found = find(jfrc_vm_type_name(type_id));
    if (!found || !jfrc_vm_type_is_on(&found->type))
        return false;
    if (found->emit_system) {
        struct jfrc_periodic_request request = {&found->type, ticks, false};
        found->emit_system(&request);
        return request.was_written;
    }
    if (!jfrc_java_push_frame(env, 32))
        return false;
    struct jfrc_jvm_request request = {jfrc_jvm_if_ready(), env, &found->type, ticks, false};
    found->emit(&request);
    (*env)->PopLocalFrame(env, NULL);
    return request.was_written;
}
