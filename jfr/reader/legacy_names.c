#include "jfr/reader/legacy_names.h"

#include <stddef.h>
#include <string.h>

/* Events are known by their paths, and pools by their names. */
static const char *const types[][2] = {
    {"Class", "java.lang.Class"},
    {"Thread", "java.lang.Thread"},
    {"UTFConstant", "jdk.types.Symbol"},
    {"java/error_throw", "jdk.JavaErrorThrow"},
    {"java/exception_throw", "jdk.JavaExceptionThrow"},
    {"java/file_read", "jdk.FileRead"},
    {"java/file_write", "jdk.FileWrite"},
    {"java/monitor_enter", "jdk.JavaMonitorEnter"},
    {"java/monitor_wait", "jdk.JavaMonitorWait"},
    {"java/object_alloc_in_new_TLAB", "jdk.ObjectAllocationInNewTLAB"},
    {"java/object_alloc_outside_TLAB", "jdk.ObjectAllocationOutsideTLAB"},
    {"java/socket_read", "jdk.SocketRead"},
    {"java/socket_write", "jdk.SocketWrite"},
    {"java/statistics/class_loading", "jdk.ClassLoadingStatistics"},
    {"java/statistics/thread_allocation", "jdk.ThreadAllocationStatistics"},
    {"java/statistics/threads", "jdk.JavaThreadStatistics"},
    {"java/statistics/throwables", "jdk.ExceptionStatistics"},
    {"java/thread_end", "jdk.ThreadEnd"},
    {"java/thread_park", "jdk.ThreadPark"},
    {"java/thread_sleep", "jdk.ThreadSleep"},
    {"java/thread_start", "jdk.ThreadStart"},
    {"os/information", "jdk.OSInformation"},
    {"os/initial_environment_variable", "jdk.InitialEnvironmentVariable"},
    {"os/memory/physical_memory", "jdk.PhysicalMemory"},
    {"os/processor/context_switch_rate", "jdk.ThreadContextSwitchRate"},
    {"os/processor/cpu_information", "jdk.CPUInformation"},
    {"os/processor/cpu_load", "jdk.CPULoad"},
    {"os/processor/cpu_tsc", "jdk.CPUTimeStampCounter"},
    {"os/system_process", "jdk.SystemProcess"},
    {"recordings/buffer_lost", "jdk.DataLoss"},
    {"vm/class/load", "jdk.ClassLoad"},
    {"vm/class/unload", "jdk.ClassUnload"},
    {"vm/code_cache/config", "jdk.CodeCacheConfiguration"},
    {"vm/code_cache/full", "jdk.CodeCacheFull"},
    {"vm/code_cache/stats", "jdk.CodeCacheStatistics"},
    {"vm/code_sweeper/config", "jdk.CodeSweeperConfiguration"},
    {"vm/code_sweeper/stats", "jdk.CodeSweeperStatistics"},
    {"vm/code_sweeper/sweep", "jdk.SweepCodeCache"},
    {"vm/compiler/compilation", "jdk.Compilation"},
    {"vm/compiler/config", "jdk.CompilerConfiguration"},
    {"vm/compiler/failure", "jdk.CompilationFailure"},
    {"vm/compiler/phase", "jdk.CompilerPhase"},
    {"vm/compiler/stats", "jdk.CompilerStatistics"},
    {"vm/flag/boolean", "jdk.BooleanFlag"},
    {"vm/flag/boolean_changed", "jdk.BooleanFlagChanged"},
    {"vm/flag/double", "jdk.DoubleFlag"},
    {"vm/flag/double_changed", "jdk.DoubleFlagChanged"},
    {"vm/flag/long", "jdk.LongFlag"},
    {"vm/flag/long_changed", "jdk.LongFlagChanged"},
    {"vm/flag/string", "jdk.StringFlag"},
    {"vm/flag/string_changed", "jdk.StringFlagChanged"},
    {"vm/flag/ulong", "jdk.UnsignedLongFlag"},
    {"vm/flag/ulong_changed", "jdk.UnsignedLongFlagChanged"},
    {"vm/gc/collector/g1_garbage_collection", "jdk.G1GarbageCollection"},
    {"vm/gc/collector/garbage_collection", "jdk.GarbageCollection"},
    {"vm/gc/collector/old_garbage_collection", "jdk.OldGarbageCollection"},
    {"vm/gc/collector/parold_garbage_collection", "jdk.ParallelOldGarbageCollection"},
    {"vm/gc/collector/young_garbage_collection", "jdk.YoungGarbageCollection"},
    {"vm/gc/configuration/gc", "jdk.GCConfiguration"},
    {"vm/gc/configuration/heap", "jdk.GCHeapConfiguration"},
    {"vm/gc/configuration/survivor", "jdk.GCSurvivorConfiguration"},
    {"vm/gc/configuration/tlab", "jdk.GCTLABConfiguration"},
    {"vm/gc/configuration/young_generation", "jdk.YoungGenerationConfiguration"},
    {"vm/gc/detailed/allocation_requiring_gc", "jdk.AllocationRequiringGC"},
    {"vm/gc/detailed/concurrent_mode_failure", "jdk.ConcurrentModeFailure"},
    {"vm/gc/detailed/evacuation_failed", "jdk.EvacuationFailed"},
    {"vm/gc/detailed/evacuation_info", "jdk.EvacuationInformation"},
    {"vm/gc/detailed/object_count", "jdk.ObjectCount"},
    {"vm/gc/detailed/object_count_after_gc", "jdk.ObjectCountAfterGC"},
    {"vm/gc/detailed/promotion_failed", "jdk.PromotionFailed"},
    {"vm/gc/heap/metaspace_summary", "jdk.MetaspaceSummary"},
    {"vm/gc/heap/ps_summary", "jdk.PSHeapSummary"},
    {"vm/gc/heap/summary", "jdk.GCHeapSummary"},
    {"vm/gc/metaspace/allocation_failure", "jdk.MetaspaceAllocationFailure"},
    {"vm/gc/metaspace/chunk_free_list_summary", "jdk.MetaspaceChunkFreeListSummary"},
    {"vm/gc/metaspace/gc_threshold", "jdk.MetaspaceGCThreshold"},
    {"vm/gc/metaspace/out_of_memory", "jdk.MetaspaceOOM"},
    {"vm/gc/phases/pause", "jdk.GCPhasePause"},
    {"vm/gc/phases/pause_level_1", "jdk.GCPhasePauseLevel1"},
    {"vm/gc/phases/pause_level_2", "jdk.GCPhasePauseLevel2"},
    {"vm/gc/phases/pause_level_3", "jdk.GCPhasePauseLevel3"},
    {"vm/gc/reference/statistics", "jdk.GCReferenceStatistics"},
    {"vm/info", "jdk.JVMInformation"},
    {"vm/initial_system_property", "jdk.InitialSystemProperty"},
    {"vm/prof/execution_sample", "jdk.ExecutionSample"},
    {"vm/runtime/execute_vm_operation", "jdk.ExecuteVMOperation"},
    {"vm/runtime/thread_dump", "jdk.ThreadDump"},
};

/* How the new name of the type starts, and the field's old and new name. The first that fits holds. */
static const char *const fields[][3] = {
    {"jdk.types.Method", "class", "type"},
    {"jdk.types.Method", "signature", "descriptor"},
    {"jdk.types.StackFrame", "line", "lineNumber"},
    {"jdk.types.StackFrame", "bci", "bytecodeIndex"},
    {"jdk.types.FrameType", "desc", "description"},
    {"jdk.JavaMonitor", "klass", "monitorClass"},
    {"jdk.ThreadPark", "klass", "parkedClass"},
    {"jdk.Object", "class", "objectClass"},
    {"jdk.Thread", "javalangthread", "thread"},
    {"jdk.Compil", "compileID", "compileId"},
    {"jdk.", "old_value", "oldValue"},
    {"jdk.", "new_value", "newValue"},
    /* Readers take these two for the event's own times. */
    {"recordings.recording", "startTime", "recordingStart"},
    {"recordings.recording", "duration", "recordingDuration"},
    {"", "startTime", "startTime_"},
    {"", "duration", "duration_"},
};

const char *jfrc_legacy_type_name(const char *old_name)
{
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        if (strcmp(types[i][0], old_name) == 0)
            return types[i][1];
    }
    return NULL;
}

const char *jfrc_legacy_field_name(const char *type_name, const char *old_name)
{
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
        if (strncmp(fields[i][0], type_name, strlen(fields[i][0])) == 0 &&
            strcmp(fields[i][1], old_name) == 0)
            return fields[i][2];
    }
    return old_name;
}
