/* How the VM was started, and what it has loaded. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "jfr/archive/secrets.h"
#include "jfr/emit/system.h"
#include "jfr/format/bytes.h"
#include "jni/events/periodic/emitters.h"
#include "jni/hotspot/management.h"
#include "jni/hotspot/process.h"
#include "jni/java/java.h"
#include "os/system_files.h"

enum {
    MAX_COMMAND_LINE_BYTES = 64 << 10 /* beyond it, masks run to the next option */
};

/* Masked and joined, for the caller to free. NULL if there are none. */
static char *join_masked(struct jfrc_vm_words words)
{
    struct jfrc_bytes list = {0};
    for (size_t i = 0; i < words.count; i++)
        jfrc_bytes_put(&list, words.items[i], strlen(words.items[i]) + 1);
    char *text = list.failed ? NULL : jfrc_secrets_mask_arguments((const char *)list.data, list.size);
    jfrc_bytes_free(&list);
    return text;
}

static bool spells(const char *arguments, const char *joined)
{
    while (*joined && *joined == (*arguments ? *arguments : ' '))
        joined++, arguments++;
    return !*joined;
}

/* The launcher has joined the program's arguments. The kernel knows where each ends, if it saw them. */
static char *mask_command(const char *command)
{
    char *line = command ? malloc(MAX_COMMAND_LINE_BYTES) : NULL;
    if (!line)
        return NULL;
    size_t line_size = jfrc_file_read("/proc/self/cmdline", line, MAX_COMMAND_LINE_BYTES);
    size_t size = strlen(command) + 1;
    bool is_tail =
        size <= line_size && line[line_size - 1] == '\0' && spells(line + line_size - size, command);
    char *masked = is_tail ? jfrc_secrets_mask_arguments(line + line_size - size, size)
                           : jfrc_secrets_mask_value("", command);
    free(line);
    return masked;
}

/* For jfrc_jvmti_free(). NULL if it has no value. */
static char *property(jvmtiEnv *jvmti, const char *key)
{
    char *value;
    return (*jvmti)->GetSystemProperty(jvmti, key, &value) == JVMTI_ERROR_NONE ? value : NULL;
}

void jfrc_emit_jvm(struct jfrc_jvm_request *request)
{
    char *name = property(request->jvm->jvmti, "java.vm.name");
    struct jfrc_vm_launch launch = jfrc_vm_launch();
    char *arguments = join_masked(launch.arguments), *flags = join_masked(launch.flags);
    char *command = mask_command(launch.command);
    int64_t started_ms = jfrc_management_counter(request->env, JFRC_VM_STARTED_MS);
    JFRC_EMIT(request, JFRC_TEXT("jvmName", name), JFRC_TEXT("jvmVersion", launch.version),
              JFRC_TEXT("jvmArguments", arguments), JFRC_TEXT("jvmFlags", flags),
              JFRC_TEXT("javaArguments", command), JFRC_NUMBER("jvmStartTime", started_ms),
              JFRC_NUMBER("pid", getpid()));
    jfrc_jvmti_free(request->jvm->jvmti, name);
    free(arguments);
    free(flags);
    free(command);
}

void jfrc_emit_properties(struct jfrc_jvm_request *request)
{
    jvmtiEnv *jvmti = request->jvm->jvmti;
    jint count;
    char **keys;
    if ((*jvmti)->GetSystemProperties(jvmti, &count, &keys) != JVMTI_ERROR_NONE)
        return;
    for (jint i = 0; i < count; i++) {
        char *value = property(jvmti, keys[i]);
        char *masked = strcmp(keys[i], "sun.java.command") == 0 && !jfrc_secrets_match(keys[i])
                           ? mask_command(value)
                           : jfrc_secrets_mask_value(keys[i], value);
        if (strcmp(keys[i], "jdk.boot.class.path.append") != 0) /* only agents are shown that one */
            JFRC_EMIT(request, JFRC_TEXT("key", keys[i]), JFRC_TEXT("value", masked));
        free(masked);
        jfrc_jvmti_free(jvmti, value);
        jfrc_jvmti_free(jvmti, keys[i]);
    }
    jfrc_jvmti_free(jvmti, keys);
}

void jfrc_emit_class_counts(struct jfrc_jvm_request *request)
{
    int64_t loaded = jfrc_management_counter(request->env, JFRC_CLASSES_LOADED);
    int64_t unloaded = jfrc_management_counter(request->env, JFRC_CLASSES_UNLOADED);
    if (loaded != JFRC_UNKNOWN)
        JFRC_EMIT(request, JFRC_NUMBER("loadedClassCount", loaded),
                  JFRC_NUMBER("unloadedClassCount", unloaded));
}
