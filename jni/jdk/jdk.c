#include "jni/jdk/jdk.h"

#include <jvmti.h>
#include <stddef.h>

#include "os/macros.h"

const char jfrc_supported_jdks[] = "8, 11, 17, 21 and 25";

const char *const jfrc_rotation_monitor_fields[] = {"CHUNK_ROTATION_MONITOR", "FILE_DELTA_CHANGE", NULL};

const char *const jfrc_hidden_monitor_classes[] = {"jdk/jfr/internal/management/HiddenWait",
                                                   "jdk/jfr/internal/JVM$ChunkRotationMonitor", NULL};

#define SIZE_PARAMETERS \
    "stackdepth", "numglobalbuffers", "globalbuffersize", "threadbuffersize", "memorysize", "maxchunksize"

static const char *const configure_11[] = {"repository", "dumppath", SIZE_PARAMETERS, "samplethreads", NULL};
static const char *const configure_21[] = {"repository", "dumppath", SIZE_PARAMETERS, "preserve-repository",
                                           NULL};
static const char *const start_11[] = {"name",       "settings",         "delay",  "duration",
                                       "disk",       "filename",         "maxage", "maxsize",
                                       "dumponexit", "path-to-gc-roots", NULL};

static const char *const start_14[] = {
    "name",    "settings",       "delay",      "duration",         "disk", "filename", "maxage",
    "maxsize", "flush-interval", "dumponexit", "path-to-gc-roots", NULL};

#define UP_TO_17                                                                                  \
    .writer_class = "jdk/jfr/internal/EventWriter", .writer_arguments = "SMPTV",                  \
    .writer_descriptor = "(JJJJZ)V", .has_position_field = true, .handler_field = "eventHandler", \
    .handler_descriptor = "Ljdk/jfr/internal/handlers/EventHandler;",                             \
    .on_retransform_descriptor = "(JZLjava/lang/Class;[B)[B", .configure_parameters = configure_11

#define FROM_21                                                                                      \
    .writer_class = "jdk/jfr/internal/event/EventWriter", .handler_field = "eventConfiguration",     \
    .handler_descriptor = "Ljdk/jfr/internal/event/EventConfiguration;",                             \
    .on_retransform_descriptor = "(JZZLjava/lang/Class;[B)[B", .vm_instruments_events = true,        \
    .has_static_string_cache = true, .has_virtual_threads = true, .has_slash_in_hidden_names = true, \
    .configure_parameters = configure_21, .debug_info_bias = 1, .const_method_hidden = 1 << 12

static const struct jfrc_jdk jdks[] = {
    {.feature = 8,
     UP_TO_17,
     .reflects_on_handler = true,
     .runs_out_of_chunk_names = true,
     .reads_options_late = true,
     .lacks_modules = true,
     .lacks_get_reference = true,
     .lacks_allocation_sampler = true,
     .start_parameters = start_11,
     .hidden_after_intrinsic = 1 << 3,
     .bytecode_slot = -7,
     .x87_words = 4},
    {.feature = 11,
     UP_TO_17,
     .reflects_on_handler = true,
     .runs_out_of_chunk_names = true,
     .reads_options_late = true,
     .lacks_get_reference = true,
     .sampler_favours_next_object = true,
     .start_parameters = start_11},
    {.feature = 17, UP_TO_17},
    {.feature = 21,
     FROM_21,
     .sampler_fears_debuggers = true,
     .writer_arguments = "SMTVX",
     .writer_descriptor = "(JJJZZ)V"},
    {.feature = 25, FROM_21, .writer_arguments = "SMTVIX", .writer_descriptor = "(JJJZZZ)V"},
};

const struct jfrc_jdk *jfrc_jdk_find(int feature)
{
    for (size_t i = 0; i < JFRC_COUNT(jdks); i++) {
        if (jdks[i].feature == feature)
            return &jdks[i];
    }
    return NULL;
}

const struct jfrc_jdk *jfrc_jdk_like(int feature)
{
    static const struct jfrc_jdk from_14 = {
        .feature = 14, .start_parameters = start_14, .configure_parameters = configure_11};
    const struct jfrc_jdk *like = jdks;
    while (like + 1 < jdks + JFRC_COUNT(jdks) && like[1].feature <= feature)
        like++;
    return feature >= from_14.feature && like->feature < from_14.feature ? &from_14 : like;
}

int jfrc_jdk_feature(int32_t jvmti_version)
{
    int major = (jvmti_version & JVMTI_VERSION_MASK_MAJOR) >> JVMTI_VERSION_SHIFT_MAJOR;
    return major == 1 ? 8 : major;
}
