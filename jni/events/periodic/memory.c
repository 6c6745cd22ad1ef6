/* The memory that the VM can use: of the machine, or of its container. */
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "jfr/emit/system.h"
#include "jfr_jni.h"
#include "jni/events/periodic/emitters.h"
#include "jni/hotspot/management.h"
#include "os/system_files.h"

static const struct cgroup_version {
    const char *line; /* in /proc/self/cgroup, what comes before the group's path */
    const char *mount, *limit, *usage;
} cgroup_versions[] = {
    {":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes"},
    {"0::", "/sys/fs/cgroup", "memory.max", "memory.current"},
};

static int64_t cgroup_number(const char *mount, const char *group, int group_length, const char *file)
{
    char path[PATH_MAX], text[32];
    snprintf(path, sizeof path, "%s%.*s/%s", mount, group_length, group, file);
    jfrc_file_read(path, text, sizeof text);
    return jfrc_file_number(text, 1);
}

/* Looks from the process's group upwards for the one that sets the limit. A container may see only that. */
static int64_t container_used_bytes(int64_t limit_bytes)
{
    char groups[4096];
    jfrc_file_read("/proc/self/cgroup", groups, sizeof groups);
    for (size_t i = 0; i < JFRC_COUNT(cgroup_versions); i++) {
        const struct cgroup_version *version = &cgroup_versions[i];
        const char *group = strstr(groups, version->line);
        if (!group)
            continue;
        group += strlen(version->line);
        for (int length = (int)strcspn(group, "\n"); length >= 0; length--) {
            if (strchr("/\n", group[length]) &&
                cgroup_number(version->mount, group, length, version->limit) == limit_bytes)
                return cgroup_number(version->mount, group, length, version->usage);
        }
    }
    return JFRC_UNKNOWN;
}

void jfrc_emit_physical_memory(struct jfrc_jvm_request *request)
{
    int64_t total = jfr_host_total_memory(request->env, NULL), used;
    int64_t limit = jfrc_management_counter(request->env, JFRC_USABLE_MEMORY_BYTES);
    if (limit != JFRC_UNKNOWN && limit < total) {
        total = limit;
        used = container_used_bytes(limit);
    } else {
        char info[256];
        jfrc_file_read("/proc/meminfo", info, sizeof info);
        int64_t available = jfrc_file_bytes(info, "MemAvailable");
        used = available == JFRC_UNKNOWN ? JFRC_UNKNOWN : total - available;
    }
    if (total > 0)
        JFRC_EMIT(request, JFRC_NUMBER("totalSize", total), JFRC_NUMBER("usedSize", used));
}
