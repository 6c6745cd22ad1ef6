/* recover BOXES REPOSITORY: writes the recording to standard output, and the notes to standard error. */
#include <stdio.h>

#include "jfrcore_recover.h"

static enum jfrc_status put(void *out, const void *data, size_t size)
{
    return fwrite(data, 1, size, out) == size ? JFRC_OK : JFRC_ERROR_IO;
}

static void tell(void *context, enum jfrc_recovery_note note, const char *path, const char *text)
{
    (void)context;
    fprintf(stderr, "%s %s: %s\n", note == JFRC_RECOVERY_DONE ? "done" : "trouble", path, text);
}

int main(int argc, char **argv)
{
    struct jfrc_recover_opts opts = {sizeof opts, put, tell, stdout, argv[argc - 1], NULL, 0};
    return (int)jfrc_recover(argv[1], &opts);
}
