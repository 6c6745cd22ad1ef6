#include "jni/facts/facts.h"

#include <string.h>

#include "jfr_jni.h"
#include "jni/facts/emitters.h"
#include "jni/facts/secrets.h"

static struct periodic {
    struct jfrc_vm_type type;
    jfrc_emitter *emit;
} periodic[] = {
    {{.name = "jdk.BooleanFlag"}, jfrc_emit_flags},
    {{.name = "jdk.CPUInformation"}, jfrc_emit_cpu},
    {{.name = "jdk.CPULoad"}, jfrc_emit_cpu_load},
    {{.name = "jdk.CPUTimeStampCounter"}, jfrc_emit_time_stamp_counter},
    {{.name = "jdk.ClassLoadingStatistics"}, jfrc_emit_class_counts},
    {{.name = "jdk.DoubleFlag"}, jfrc_emit_flags},
    {{.name = "jdk.GCConfiguration"}, jfrc_emit_gc_configuration},
    {{.name = "jdk.GCHeapConfiguration"}, jfrc_emit_heap_configuration},
    {{.name = "jdk.InitialEnvironmentVariable"}, jfrc_emit_environment},
    {{.name = "jdk.InitialSystemProperty"}, jfrc_emit_properties},
    {{.name = "jdk.IntFlag"}, jfrc_emit_flags},
    {{.name = "jdk.JVMInformation"}, jfrc_emit_jvm},
    {{.name = "jdk.JavaThreadStatistics"}, jfrc_emit_thread_counts},
    {{.name = "jdk.LongFlag"}, jfrc_emit_flags},
    {{.name = "jdk.NativeLibrary"}, jfrc_emit_libraries},
    {{.name = "jdk.OSInformation"}, jfrc_emit_os},
    {{.name = "jdk.PhysicalMemory"}, jfrc_emit_physical_memory},
    {{.name = "jdk.ResidentSetSize"}, jfrc_emit_resident_set},
    {{.name = "jdk.StringFlag"}, jfrc_emit_flags},
    {{.name = "jdk.SwapSpace"}, jfrc_emit_swap_space},
    {{.name = "jdk.ThreadAllocationStatistics"}, jfrc_emit_thread_allocations},
    {{.name = "jdk.ThreadCPULoad"}, jfrc_emit_thread_loads},
    {{.name = "jdk.ThreadDump"}, jfrc_emit_thread_dump},
    {{.name = "jdk.UnsignedIntFlag"}, jfrc_emit_flags},
    {{.name = "jdk.UnsignedLongFlag"}, jfrc_emit_flags},
};

bool jfrc_facts_take_options(const struct jfrc_options *options)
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

jboolean JNICALL jfr_emit_event(JNIEnv *env, jobject unused JFRC_UNUSED, jlong type_id, jlong ticks,
                                jlong reason JFRC_UNUSED)
{
    struct periodic *found = find(jfrc_vm_type_name(type_id));
    if (!found || !jfrc_vm_type_is_on(&found->type) || !jfrc_java_push_frame(env, 32))
        return JNI_FALSE;
    struct jfrc_fact fact = {jfrc_jvm_if_ready(), env, &found->type, (uint64_t)ticks, false};
    found->emit(&fact);
    (*env)->PopLocalFrame(env, NULL);
    return fact.was_written;
}
