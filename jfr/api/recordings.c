/* The functions of jfrcore.h that run a recording. */
#include "jfr/format/sized.h"
#include "jfr/runtime/process.h"
#include "jfr/runtime/session.h"

enum jfrc_status jfrc_start(const struct jfrc_recording_opts *given)
{
    struct jfrc_recording_opts opts = {0};
    if (!jfrc_read_sized(&opts, sizeof opts, given))
        return JFRC_ERROR_ARGUMENT;
    return jfrc_session_start(&opts, (struct jfrc_schedule){0});
}

enum jfrc_status jfrc_start_file(const char *path)
{
    return jfrc_start(
        &(struct jfrc_recording_opts){.struct_size = sizeof(struct jfrc_recording_opts), .path = path});
}

enum jfrc_status jfrc_rotate(void)
{
    return jfrc_session_rotate();
}

enum jfrc_status jfrc_dump(const char *path)
{
    return jfrc_session_dump(path);
}

enum jfrc_status jfrc_stop(void)
{
    return jfrc_session_stop();
}

bool jfrc_is_recording(void)
{
    return jfrc_process_is_recording();
}
