/* HotSpot's flags, and the configuration of the collector that follows from them. */
#include <stdlib.h>
#include <string.h>

#include "jfr/archive/secrets.h"
#include "jfr/constants/store.h"
#include "jfr/emit/system.h"
#include "jni/events/periodic/emitters.h"
#include "jni/hotspot/collectors.h"
#include "jni/hotspot/flags.h"
#include "jni/hotspot/heap.h"

static const char *const event_names[] = {
    [JFRC_FLAG_BOOL] = "jdk.BooleanFlag",       [JFRC_FLAG_INT] = "jdk.IntFlag",
    [JFRC_FLAG_UINT] = "jdk.UnsignedIntFlag",   [JFRC_FLAG_LONG] = "jdk.LongFlag",
    [JFRC_FLAG_ULONG] = "jdk.UnsignedLongFlag", [JFRC_FLAG_DOUBLE] = "jdk.DoubleFlag",
    [JFRC_FLAG_STRING] = "jdk.StringFlag",
};

/* Held for good, since a thousand flags share these few. */
static jfrc_ref origin_ref(const struct jfrc_jvm *jvm, size_t origin)
{
    static _Atomic jfrc_ref held[JFRC_FLAG_ORIGIN_COUNT];
    if (origin >= JFRC_FLAG_ORIGIN_COUNT)
        return 0;
    if (!held[origin]) {
        jfrc_ref ref = JFRC_VM_CONSTANT(JFRC_FLAG_ORIGINS, JFRC_TEXT("origin", jfrc_vm_flag_origins[origin]));
        if (jfrc_constants_hold(jvm->constants, ref))
            held[origin] = ref;
    }
    return held[origin];
}

static void emit_flag(struct jfrc_jvm_request *request, struct jfrc_vm_flag flag)
{
    struct jfrc_vm_value value = JFRC_NUMBER("value", JFRC_UNKNOWN);
    char *text = NULL;
    if (flag.type == JFRC_FLAG_STRING) {
        text = jfrc_secrets_mask_value(flag.name, jfrc_vm_flag_text(flag));
        value = (struct jfrc_vm_value)JFRC_TEXT("value", text);
    } else if (flag.type == JFRC_FLAG_DOUBLE) {
        value = (struct jfrc_vm_value)JFRC_REAL("value", *(const double *)flag.value);
    } else {
        jfrc_vm_flag_number(flag, &value.number);
    }
    JFRC_EMIT(request, JFRC_TEXT("name", flag.name), value,
              JFRC_REF("origin", origin_ref(request->jvm, flag.origin)));
    free(text);
}

void jfrc_emit_flags(struct jfrc_jvm_request *request)
{
    enum jfrc_vm_flag_type type = JFRC_FLAG_BOOL;
    while (type < JFRC_FLAG_STRING && strcmp(event_names[type], request->type->name) != 0)
        type++;
    bool shows_diagnostic = jfrc_vm_flag_is_on("UnlockDiagnosticVMOptions");
    bool shows_experimental = jfrc_vm_flag_is_on("UnlockExperimentalVMOptions");
    struct jfrc_vm_flag flag;
    for (size_t position = 0; (flag = jfrc_vm_flag_next(type, &position)).exists;) {
        if ((shows_diagnostic || !flag.is_diagnostic) && (shows_experimental || !flag.is_experimental))
            emit_flag(request, flag);
    }
}

static struct jfrc_vm_value from_flag(const char *field, const char *flag)
{
    struct jfrc_vm_value value = JFRC_NUMBER(field, JFRC_UNKNOWN);
    jfrc_vm_flag_number(jfrc_vm_flag_find(flag), &value.number);
    return value;
}

void jfrc_emit_gc_configuration(struct jfrc_jvm_request *request)
{
    const struct jfrc_collector *collector = jfrc_collector_find();
    const char *young = !collector ? NULL : collector->young ? collector->young : "N/A";
    struct jfrc_vm_flag pause_flag = jfrc_vm_flag_find("MaxGCPauseMillis");
    int64_t pause_target_ms = JFRC_UNKNOWN;
    if (pause_flag.was_set)
        jfrc_vm_flag_number(pause_flag, &pause_target_ms);
    if (pause_flag.exists)
        JFRC_EMIT(request, JFRC_TEXT("youngCollector", young),
                  JFRC_TEXT("oldCollector", collector ? collector->old : NULL),
                  from_flag("parallelGCThreads", "ParallelGCThreads"),
                  from_flag("concurrentGCThreads", "ConcGCThreads"),
                  from_flag("usesDynamicGCThreads", "UseDynamicNumberOfGCThreads"),
                  from_flag("isExplicitGCConcurrent", "ExplicitGCInvokesConcurrent"),
                  from_flag("isExplicitGCDisabled", "DisableExplicitGC"),
                  JFRC_NUMBER("pauseTarget", pause_target_ms), from_flag("gcTimeRatio", "GCTimeRatio"));
}

void jfrc_emit_heap_configuration(struct jfrc_jvm_request *request)
{
    struct jfrc_vm_value alignment = from_flag("objectAlignment", "ObjectAlignmentInBytes");
    bool is_compressed = jfrc_vm_flag_is_on("UseCompressedOops");
    if (alignment.number != JFRC_UNKNOWN)
        JFRC_EMIT(request, from_flag("minSize", "MinHeapSize"), from_flag("maxSize", "MaxHeapSize"),
                  from_flag("initialSize", "InitialHeapSize"),
                  JFRC_NUMBER("usesCompressedOops", is_compressed),
                  JFRC_TEXT("compressedOopsMode", jfrc_heap_compression_mode(alignment.number)), alignment,
                  JFRC_NUMBER("heapAddressBits", is_compressed ? 32 : 64));
}
