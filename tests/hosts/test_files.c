/* What is left of a recording when a file, a descriptor or a mapping cannot be had. */
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "buffers/queue.h"
#include "jfr/blackbox/life.h"
#include "jfr/blackbox/retention.h"
#include "jfr/runtime/process.h"
#include "jfr/runtime/recording.h"
#include "os/lock.h"
#include "tests/hosts/fixture.h"

TestSuite(files, .init = enter_directory, .fini = leave_directory);

/* As a container's first process saves its file under `jfrc record`. */
static void fail_to_save(void)
{
    REQUIRE(mkdir("out", 0700) == 0);
    start((struct jfrc_recording_opts){.path = "out/a.jfr"});
    commit_range(0, 10);
    REQUIRE(rmdir("out") == 0 && jfrc_recording_enter());
    REQUIRE(jfrc_recording_leave(jfrc_recording_write()) == JFRC_ERROR_IO && mkdir("out", 0700) == 0);
}

Test(files, one_that_could_not_be_saved_is_written_at_exit)
{
    run_host(fail_to_save);
    cr_assert_eq(expect_run_up_to("out/a.jfr", 10), 0);
}
