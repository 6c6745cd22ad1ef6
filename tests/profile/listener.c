/* A program that lets jfrc attach. For each line that it reads, it commits two events and says so. */
#include <jfrcore.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "work.h"

JFRC_EVENT(brief, "test.Brief", "Brief", NULL, NULL, (string_view, line, "Line"))
JFRC_EVENT(job, "test.Job", "Job", NULL, NULL, (string_view, line, "Line"))

int main(int argc, char **argv)
{
    (void)argv;
    if (argc == 1 && jfrc_listen() != JFRC_OK)
        return EXIT_FAILURE;
    char line[100];
    while (puts("ready") >= 0 && fflush(stdout) == 0 && fgets(line, sizeof line, stdin)) {
        struct jfrc_string_view text = {line, strcspn(line, "\n")};
        brief_commit(text);
        uint64_t start = job_begin();
        spin(50000);
        job_end(start, text);
    }
    return EXIT_SUCCESS;
}
