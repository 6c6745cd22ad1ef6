/* writer FILE: records into FILE. writer REPOSITORY BOXES: records with a black box, and is killed. */
#include <signal.h>
#include <unistd.h>

#include "events.h"

int main(int argc, char **argv)
{
    bool dies = argc == 3;
    struct jfrc_recording_opts opts = {
        .struct_size = sizeof opts,
        .path = dies ? NULL : argv[1],
        .repository = dies ? argv[1] : ".",
        .blackbox = dies ? argv[2] : NULL,
        .memory_bytes = 1 << 20,
        .overflow_blocks = 1,
    };
    prepare_events();
    REQUIRE(!jfrc_is_recording() && jfrc_rotate() == JFRC_ERROR_STATE);
    REQUIRE(jfrc_start(&opts) == JFRC_OK && jfrc_is_recording());
    commit_ten(0);
    REQUIRE(jfrc_rotate() == JFRC_OK);
    commit_ten_on_worker(10);
    if (dies)
        sleep(1); /* so that the open chunk has been flushed, and only the last ten need the box */
    commit_ten(20);
    if (dies)
        raise(SIGKILL);
    REQUIRE(jfrc_stop() == JFRC_OK);
    return 0;
}
