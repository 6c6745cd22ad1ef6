#include "jfr/sampler/native.h"

#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "jfr/archive/secrets.h"
#include "jfr/emit/system.h"
#include "jfr/runtime/descriptor.h"
#include "jfr/runtime/types.h"
#include "jfr/sampler/hosted.h"
#include "jfr/sampler/profile.h"
#include "jfr/sampler/task_list.h"
#include "os/clock.h"
#include "os/log.h"
#include "os/private_file.h"
#include "os/system_files.h"
#include "os/time.h"

enum {
    MAX_COMMAND_BYTES = 64 << 10
};

static struct jfrc_vm_type execution_type = {.name = "jdk.ExecutionSample"},
                           load_type = {.name = "jdk.CPULoad"}, memory_type = {.name = "jdk.ResidentSetSize"},
                           threads_type = {.name = "jdk.JavaThreadStatistics"},
                           library_type = {.name = "jdk.NativeLibrary"};
static struct jfrc_event_type *_Atomic process_type;

/* The sampling thread's. */
static struct jfrc_schema *schema;
static uint64_t periodic_ns, peak_thread_count;

/* Their ids are from our own metadata, where there is no front end's. */
static const char *join(size_t *own_bytes JFRC_UNUSED)
{
    struct jfrc_vm_type *const types[] = {&execution_type, &load_type, &memory_type, &threads_type,
                                          &library_type};
    struct jfrc_bytes descriptor = {0};
    if (!schema) {
        jfrc_descriptor_write(NULL, &descriptor);
        if (!descriptor.failed)
            jfrc_schema_parse(descriptor.data, descriptor.size, &schema);
        jfrc_bytes_free(&descriptor);
    }
    for (size_t i = 0; schema && i < JFRC_COUNT(types); i++) {
        types[i]->found = jfrc_schema_find_name(schema, types[i]->name);
        types[i]->was_sought = true;
    }
    periodic_ns = peak_thread_count = 0;
    return schema ? NULL : "out of memory";
}

static void emit(jfrc_system_emitter *emitter, struct jfrc_vm_type *type)
{
    emitter(&(struct jfrc_periodic_request){.type = type, .ticks = jfrc_clock_ticks()});
}

static void end_round(bool ends_chunk)
{
    jfrc_hosted_settle(ends_chunk);
    uint64_t now_ns = jfrc_monotonic_ns(), thread_count = jfrc_profile_thread_count();
    peak_thread_count = thread_count > peak_thread_count ? thread_count : peak_thread_count;
    if (now_ns >= periodic_ns || ends_chunk) {
        periodic_ns = now_ns + JFRC_NS_PER_SECOND;
        emit(jfrc_emit_cpu_load, &load_type);
        emit(jfrc_emit_resident_set, &memory_type);
        JFRC_VM_EVENT(&threads_type, jfrc_clock_ticks(), JFRC_NUMBER("activeCount", thread_count),
                      JFRC_NUMBER("daemonCount", 0), JFRC_NUMBER("accumulatedCount", jfrc_task_list_total()),
                      JFRC_NUMBER("peakCount", peak_thread_count));
    }
    if (ends_chunk)
        emit(jfrc_emit_libraries, &library_type);
}

static void leave(void)
{
}

static const struct jfrc_profile_host host = {
    .execution_type = &execution_type,
    .walk_interrupted = jfrc_hosted_interrupt,
    .resume_interrupted = jfrc_hosted_resume,
    .join = join,
    .leave = leave,
    .describe = jfrc_hosted_describe,
    .end_round = end_round,
};

void jfrc_native_name_process(void)
{
    static const struct jfrc_field_def fields[] = {{"pid", "Process Id", JFRC_VALUE_INT64},
                                                   {"host", "Host", JFRC_VALUE_STRING},
                                                   {"command", "Command Line", JFRC_VALUE_STRING}};
    static const struct jfrc_event_def def = {
        sizeof def, "jfrcore.Process",  "Process", "Runtime", "The process that was recorded",
        fields,     JFRC_COUNT(fields), NULL};
    struct jfrc_event_type *declared;
    if (jfrc_types_declare(&def, true, &declared) == JFRC_OK)
        process_type = declared;
}

static void write_process(void)
{
    char *line = process_type ? malloc(MAX_COMMAND_BYTES) : NULL;
    if (!line)
        return;
    size_t size = jfrc_file_read("/proc/self/cmdline", line, MAX_COMMAND_BYTES);
    char *command = size ? jfrc_secrets_mask_arguments(line, size + (line[size - 1] != '\0')) : NULL;
    struct utsname names;
    const struct jfrc_arg args[] = {jfrc_arg_integer(getpid()),
                                    jfrc_arg_string(uname(&names) == 0 ? names.nodename : NULL),
                                    jfrc_arg_string(command)};
    if (jfrc_vm_event_open())
        jfrc_vm_event_write_declared(process_type, jfrc_clock_ticks(), 0, 0, 0, args);
    free(command);
    free(line);
}

static bool accepts(const struct jfrc_recording_opts *opts)
{
    return jfrc_profile_check((struct jfrc_intervals){opts->cpu_interval_ns, opts->wall_interval_ns});
}

static void begin(const struct jfrc_recording_opts *opts)
{
    struct jfrc_intervals intervals = {opts->cpu_interval_ns, opts->wall_interval_ns};
    if (!intervals.cpu_ns && !intervals.wall_ns)
        return;
    jfrc_descriptor_has_profile_types = true;
    jfrc_types_offer_metadata();
    jfrc_profile_declare(intervals);
    jfrc_native_name_process();
    jfrc_profile_set(&host, intervals);
    jfrc_profile_catch_up(false);
}

static void end_chunk(void)
{
    if (!jfrc_profile_catch_up(true)) /* it may be waiting for the heap, and then so would jfrc_log() */
        jfrc_log_last_words("the last samples may be missing: ", "jfrcore-sampler does not answer");
    write_process();
}

static void end(void)
{
    jfrc_profile_set(NULL, (struct jfrc_intervals){0});
    jfrc_profile_catch_up(false);
}

const struct jfrc_companion jfrc_native_profile = {accepts, begin, end_chunk, end};
