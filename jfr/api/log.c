/* The functions of jfrcore_log.h. */
#include "os/log.h"

const char *jfrc_version(void)
{
    return JFRC_VERSION;
}

void jfrc_set_log(enum jfrc_log_level lowest, jfrc_log_fn *log, void *context)
{
    jfrc_log_set_sink(log, context);
    jfrc_log_set_threshold(lowest);
}
