#include "jni/events/unrecorded.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "jfr/emit/vm_event.h"
#include "jni/java/java.h"
#include "os/log.h"
#include "os/system_files.h"

enum {
    MANY_TYPES = 20, /* default.jfc has over 40 */
    MAX_FILE_BYTES = 256 << 10,
};

/* Unless its `enabled` is plainly false. */
static bool is_on_in(const char *settings, const char *type)
{
    char tag[128];
    snprintf(tag, sizeof tag, "<event name=\"%s\"", type);
    const char *at = strstr(settings, tag);
    at = at ? strstr(at, "name=\"enabled\"") : NULL;
    at = at ? strchr(at, '>') : NULL;
    return at && strncmp(at, ">false", strlen(">false")) != 0;
}

/* For the caller to free. NULL when out of memory. */
static char *read_settings(const struct jfrc_jvm *jvm, const char *name)
{
    char *home = NULL, *text = malloc(MAX_FILE_BYTES), path[PATH_MAX];
    (*jvm->jvmti)->GetSystemProperty(jvm->jvmti, "java.home", &home);
    snprintf(path, sizeof path, "%s/lib/jfr/%s.jfc", home ? home : "", name);
    jfrc_jvmti_free(jvm->jvmti, home);
    if (text)
        jfrc_file_read(path, text, MAX_FILE_BYTES);
    return text;
}

void jfrc_warn_of_unrecorded(const struct jfrc_jvm *jvm, bool (*is_recorded)(int64_t type_id))
{
    static _Atomic bool was_told[JFRC_FIRST_JAVA_TYPE_ID];
    int64_t ids[JFRC_FIRST_JAVA_TYPE_ID];
    size_t count = 0;
    for (int64_t id = 0; id < JFRC_FIRST_JAVA_TYPE_ID; id++) {
        if (jfrc_event_settings(id)->enabled && jfrc_vm_type_name(id) && !is_recorded(id))
            ids[count++] = id;
    }
    char *usual = count >= MANY_TYPES ? read_settings(jvm, "default") : NULL,
         *profile = usual ? read_settings(jvm, "profile") : NULL;
    for (size_t i = 0; i < count; i++) {
        const char *name = jfrc_vm_type_name(ids[i]);
        if (!(profile && (is_on_in(usual, name) || is_on_in(profile, name))) &&
            !atomic_exchange(&was_told[ids[i]], true))
            jfrc_log(JFRC_LOG_WARNING, "%s is not recorded: %s", name,
                     jfrc_vm_events_are_imported ? "it would tell of jfrcore's polling of HotSpot's recorder"
                                                 : "it needs HotSpot's recorder, and vmevents=hotspot");
    }
    free(usual);
    free(profile);
}
