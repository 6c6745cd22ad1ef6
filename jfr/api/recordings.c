/* The functions of jfrcore.h that run a recording. */
#include "jfr/format/sized.h"
#include "jfr/runtime/periodic.h"
#include "jfr/runtime/process.h"
#include "jfr/runtime/session.h"
#include "jfr/sampler/handler.h"
#include "jfr/sampler/joining.h"
#include "jfr/sampler/native.h"
#include "jfr/sampler/task_list.h"

enum jfrc_status jfrc_start(const struct jfrc_recording_opts *given)
{
    struct jfrc_recording_opts opts = {0};
    if (!jfrc_read_sized(&opts, sizeof opts, given))
        return JFRC_ERROR_ARGUMENT;
    enum jfrc_status status;
    if (!jfrc_launch_join(opts.path, &status))
        status = jfrc_session_start(&opts, (struct jfrc_schedule){.companion = &jfrc_native_profile});
    if (status == JFRC_OK)
        jfrc_periodic_suspend(false);
    return status;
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
    enum jfrc_status status;
    return jfrc_launch_leave(&status) ? status : jfrc_session_stop();
}

bool jfrc_is_recording(void)
{
    return jfrc_process_is_recording();
}

void jfrc_thread_profile(void)
{
    jfrc_handler_change_mask(SIG_UNBLOCK);
    jfrc_task_list_arrive();
}
