/* What jfrc_listen() leaves running. */
#include "jvm_dtrace.h"
#include "os/private_file.h"
#include "tests/hosts/fixture.h"

TestSuite(listening, .init = enter_directory, .fini = leave_directory);

static void close_all_and_ask(void)
{
    REQUIRE(jfrc_listen() == JFRC_OK);
    for (int fd = 960; fd < 1024; fd++)
        close(fd);
    alarm(60);
    char *output;
    while (!(output = jfrc_attach_command(getpid(), "check", 0, NULL)))
        sleep_ms(10);
    free(output);
}

Test(listening, without_private_tables_a_closed_socket_is_opened_again)
{
    jfrc_files_force_sharing();
    run_host(close_all_and_ask);
}
