#include "tests/blackbox/fixture.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct run {
    FILE *out;
    struct outcome outcome;
};

static enum jfrc_status write_out(void *run, const void *data, size_t size)
{
    return fwrite(data, 1, size, ((struct run *)run)->out) == size ? JFRC_OK : JFRC_ERROR_IO;
}

static void keep_note(void *run, enum jfrc_recovery_note note, const char *path, const char *text)
{
    struct outcome *outcome = &((struct run *)run)->outcome;
    size_t length = strlen(outcome->notes);
    snprintf(outcome->notes + length, sizeof outcome->notes - length, "%s: %s\n", path, text);
    outcome->note_counts[note]++;
}

struct outcome recover(const char *path)
{
    unlink(RECOVERED); /* which earlier events may still have mapped */
    struct run run = {.out = fopen(RECOVERED, "wb")};
    struct jfrc_recover_opts opts = {
        .struct_size = sizeof opts, .write = write_out, .note = keep_note, .context = &run};
    run.outcome.status = jfrc_recover(path, &opts);
    cr_assert_eq(fclose(run.out), 0);
    return run.outcome;
}

int rounds(int usual)
{
    const char *wanted = getenv("JFRC_TEST_ROUNDS");
    return wanted ? (int)strtol(wanted, NULL, 10) : usual;
}
