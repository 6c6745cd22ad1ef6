/* The functions of jfrcore_log.h. */
#include "os/log.h"
#include "jfr/runtime/threads.h"

const char *jfrc_version(void)
{
    return JFRC_VERSION;
}

void jfrc_set_log(enum jfrc_log_level lowest, jfrc_log_fn *log, void *context)
{
    if (jfrc_threads_are_inherited()) /* in a fork handler that is older than ours */
        jfrc_log_forget_parent();
    jfrc_log_set_sink(log, context);
    jfrc_log_set_threshold(lowest);
}
