/* HotSpot's flags, and the configuration of the collector that follows from them. */
#include <stdlib.h>

#include "jni/events/collectors.h"
#include "jni/facts/emitters.h"
#include "jni/facts/secrets.h"
#include "jni/stacks/vm_structs.h"

static const char *const event_names[] = {
    [JFRC_FLAG_BOOL] = "jdk.BooleanFlag",       [JFRC_FLAG_INT] = "jdk.IntFlag",
    [JFRC_FLAG_UINT] = "jdk.UnsignedIntFlag",   [JFRC_FLAG_LONG] = "jdk.LongFlag",
    [JFRC_FLAG_ULONG] = "jdk.UnsignedLongFlag", [JFRC_FLAG_DOUBLE] = "jdk.DoubleFlag",
    [JFRC_FLAG_STRING] = "jdk.StringFlag",
};

static const char *const origins[] = {
    "Default",          "Command line", "Environment variable", "Config file", "Management", "Ergonomic",
    "Attach on demand", "Internal",     "JImage resource",
};

/* Held for good, since a thousand flags share these few. */
static jfrc_ref origin_ref(const struct jfrc_jvm *jvm, size_t origin)
{
    static _Atomic jfrc_ref held[JFRC_COUNT(origins)];
    if (origin >= JFRC_COUNT(origins))
        return 0;
    if (!held[origin]) {
        jfrc_ref ref = JFRC_VM_CONSTANT(JFRC_FLAG_ORIGINS, JFRC_TEXT("origin", origins[origin]));
        if (jfrc_constants_hold(jvm->constants, ref))
            held[origin] = ref;
    }
    return held[origin];
}

static void emit_flag(struct jfrc_fact *fact, struct jfrc_vm_flag flag)
{
    struct jfrc_vm_value value = JFRC_NUMBER("value", JFRC_UNKNOWN);
    char *text = NULL;
    if (flag.type == JFRC_FLAG_STRING) {
        text = jfrc_secrets_mask_value(flag.name, jfrc_vm_pointer(flag.value, 0));
        value = (struct jfrc_vm_value)JFRC_TEXT("value", text);
    } else if (flag.type == JFRC_FLAG_DOUBLE) {
        value = (struct jfrc_vm_value)JFRC_REAL("value", *(const double *)flag.value);
    } else {
        jfrc_vm_flag_number(flag, &value.number);
    }
    JFRC_FACT(fact, JFRC_TEXT("name", flag.name), value,
              JFRC_REF("origin", origin_ref(fact->jvm, flag.origin)));
    free(text);
}

void jfrc_emit_flags(struct jfrc_fact *fact)
{
    enum jfrc_vm_flag_type type = JFRC_FLAG_BOOL;
    while (type < JFRC_FLAG_STRING && strcmp(event_names[type], fact->type->name) != 0)
        type++;
    bool shows_diagnostic = jfrc_vm_flag_is_on("UnlockDiagnosticVMOptions");
    bool shows_experimental = jfrc_vm_flag_is_on("UnlockExperimentalVMOptions");
    struct jfrc_vm_flag flag;
    for (size_t position = 0; (flag = jfrc_vm_flag_next(type, &position)).exists;) {
        if ((shows_diagnostic || !flag.is_diagnostic) && (shows_experimental || !flag.is_experimental))
            emit_flag(fact, flag);
    }
}

static struct jfrc_vm_value from_flag(const char *field, const char *flag)
{
    struct jfrc_vm_value value = JFRC_NUMBER(field, JFRC_UNKNOWN);
    jfrc_vm_flag_number(jfrc_vm_flag_find(flag), &value.number);
    return value;
}

void jfrc_emit_gc_configuration(struct jfrc_fact *fact)
{
    const struct jfrc_collector *collector = jfrc_collector_find();
    const char *young = !collector ? NULL : collector->young ? collector->young : "N/A";
    struct jfrc_vm_flag pause_flag = jfrc_vm_flag_find("MaxGCPauseMillis");
    int64_t pause_target_ms = JFRC_UNKNOWN;
    if (pause_flag.was_set)
        jfrc_vm_flag_number(pause_flag, &pause_target_ms);
    if (pause_flag.exists)
        JFRC_FACT(fact, JFRC_TEXT("youngCollector", young),
                  JFRC_TEXT("oldCollector", collector ? collector->old : NULL),
                  from_flag("parallelGCThreads", "ParallelGCThreads"),
                  from_flag("concurrentGCThreads", "ConcGCThreads"),
                  from_flag("usesDynamicGCThreads", "UseDynamicNumberOfGCThreads"),
                  from_flag("isExplicitGCConcurrent", "ExplicitGCInvokesConcurrent"),
                  from_flag("isExplicitGCDisabled", "DisableExplicitGC"),
                  JFRC_NUMBER("pauseTarget", pause_target_ms), from_flag("gcTimeRatio", "GCTimeRatio"));
}

/* How a compressed reference becomes an address. */
static const char *compression_mode(int64_t alignment_bytes)
{
    static const char *const fields[][2] = {{"_narrow_oop._base", "_narrow_oop._shift"}, {"_base", "_shift"}};
    for (size_t i = 0; i < JFRC_COUNT(fields); i++) {
        const void *base = jfrc_vm_field_find("CompressedOops|Universe", fields[i][0]).address;
        const void *shift = jfrc_vm_field_find("CompressedOops|Universe", fields[i][1]).address;
        if (!base || !shift || alignment_bytes <= 0)
            continue;
        if (jfrc_vm_u64(base, 0) == 0)
            return jfrc_vm_int(shift, 0) == 0 ? "32-bit" : "Zero based";
        uint64_t reach_bytes = (uint64_t)alignment_bytes << 32;
        return jfrc_vm_u64(base, 0) % reach_bytes == 0 ? "Non-zero disjoint base" : "Non-zero based";
    }
    return NULL;
}

void jfrc_emit_heap_configuration(struct jfrc_fact *fact)
{
    struct jfrc_vm_value alignment = from_flag("objectAlignment", "ObjectAlignmentInBytes");
    bool is_compressed = jfrc_vm_flag_is_on("UseCompressedOops");
    if (alignment.number != JFRC_UNKNOWN)
        JFRC_FACT(fact, from_flag("minSize", "MinHeapSize"), from_flag("maxSize", "MaxHeapSize"),
                  from_flag("initialSize", "InitialHeapSize"),
                  JFRC_NUMBER("usesCompressedOops", is_compressed),
                  JFRC_TEXT("compressedOopsMode", compression_mode(alignment.number)), alignment,
                  JFRC_NUMBER("heapAddressBits", is_compressed ? 32 : 64));
}
