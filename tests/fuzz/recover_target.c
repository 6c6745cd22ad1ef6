/* Whatever recovery is given, each chunk that it makes must be whole. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "jfr/blackbox/snapshot.h"
#include "jfr/reader/chunk.h"
#include "jfrcore_recover.h"
#include "reader_target.h"

uint64_t fuzzed_event_count;

static enum jfrc_status keep(void *output, const void *data, size_t size)
{
    jfrc_bytes_put(output, data, size);
    return JFRC_OK;
}

static void check_note(void *output, enum jfrc_recovery_note note, const char *path, const char *text)
{
    (void)output;
    if (note == JFRC_RECOVERY_RUNNING || strlen(path) == 0 || strlen(text) == 0)
        abort();
}

static void check_finding(void *unused, enum jfrc_finding finding, const struct jfrc_problem *problem)
{
    (void)unused;
    if (finding == JFRC_FINDING_MISSING_KEY)
        return;
    fprintf(stderr, "recovery has made a bad chunk: %s\n", problem->text);
    abort();
}

static void check_output(const struct jfrc_bytes *output)
{
    struct jfrc_reader *reader;
    if (jfrc_reader_open_memory(output->data, output->size, NULL, &reader) != JFRC_OK)
        abort();
    for (struct jfrc_chunk *chunk; (chunk = jfrc_reader_next(reader)); jfrc_chunk_destroy(chunk))
        fuzzed_event_count += jfrc_chunk_verify(chunk, check_finding, NULL);
    if (jfrc_reader_problem(reader))
        abort();
    jfrc_reader_destroy(reader);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* A sanitizer cannot see past the end of a mapped file, so a box is also read from the heap. */
    struct jfrc_snapshot snapshot;
    jfrc_snapshot_take(&snapshot, data, size, size % 2);
    jfrc_snapshot_free(&snapshot);

    char path[32];
    int fd = memfd_create("input", 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    if (write(fd, data, size) != (ssize_t)size)
        abort();
    /* With a repository given, the paths in the input are never opened. */
    struct jfrc_bytes output = {0};
    struct jfrc_recover_opts opts = {.struct_size = sizeof opts,
                                     .write = keep,
                                     .note = check_note,
                                     .context = &output,
                                     .repository = STORED "/chunks"};
    if (jfrc_recover(path, &opts) == JFRC_OK)
        check_output(&output);
    jfrc_bytes_free(&output);
    close(fd);
    return 0;
}
