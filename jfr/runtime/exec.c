#include "jfr/runtime/exec.h"

#include <errno.h>

#include "jfr/blackbox/box.h"
#include "jfr/runtime/destination.h"
#include "jfr/runtime/recording.h"
#include "os/file.h"
#include "os/log.h"
#include "os/time.h"

bool jfrc_exec_leave_disk(void)
{
    if (!jfrc_recording_switch_output(false))
        return false;
    jfrc_repository_unlink(&jfrc_recording.repository);
    jfrc_recording.flushed_ns = jfrc_monotonic_ns(); /* the next flush would begin a chunk */
    return true;
}

void jfrc_exec_return_to_disk(const char *temporary_directory)
{
    /* The box has taken its folder of chunks along. */
    if (jfrc_box_holds(jfrc_recording.repository.directory) && temporary_directory)
        jfrc_repository_move(&jfrc_recording.repository, temporary_directory);
    if (jfrc_recording_rotate() != JFRC_OK)
        return;
    for (struct jfrc_stored_chunk *chunk = jfrc_recording.repository.finished; chunk; chunk = chunk->next) {
        if (chunk->mapping && !jfrc_exists(chunk->path) && errno == ENOENT &&
            !jfrc_destination_write(chunk->path, (struct jfrc_stored_chunk *[]){chunk, NULL}, true))
            jfrc_log(JFRC_LOG_WARNING, "cannot put %s back after exec(), so a crash may lose it: %m",
                     chunk->path);
    }
}
