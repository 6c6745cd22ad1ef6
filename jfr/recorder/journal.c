#include "jfr/recorder/journal.h"

#include "os/fence.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>

bool jfrc_journal_open(struct jfrc_journal *journal, struct jfrc_region *region)
{
    journal->region = region;
    journal->record = jfrc_region_acquire(region, sizeof *journal->record);
    if (journal->record)
        jfrc_block_publish(journal->record, JFRC_BLOCK_PROGRESS);
    return journal->record != NULL;
}

void jfrc_journal_save(struct jfrc_journal *journal)
{
    struct jfrc_progress_record *record = journal->record;
    record->slots[(record->serial + 1) % 2] = journal->progress;
    record->serial++;    /* a release, so after the slot */
    jfrc_fence_stores(); /* and before whatever the caller does next, such as filling the other slot */
}

static bool knows(const struct jfrc_journal *journal, const char *directory)
{
    for (size_t i = 0; i < JFRC_JOURNAL_REPOSITORIES; i++) {
        if (journal->repositories[i] && strcmp(journal->repositories[i], directory) == 0)
            return true;
    }
    return false;
}

void jfrc_journal_note_chunk(struct jfrc_journal *journal, const char *path)
{
    char *file = realpath(path, NULL); /* which a file in memory does not have */
    const char *directory = file ? dirname(file) : NULL;
    char *block = directory && !knows(journal, directory)
                      ? jfrc_region_acquire(journal->region, strlen(directory) + 1)
                      : NULL;
    if (block) {
        jfrc_block_publish(memcpy(block, directory, strlen(directory) + 1), JFRC_BLOCK_REPOSITORY);
        char **place = &journal->repositories[journal->repository_count++ % JFRC_JOURNAL_REPOSITORIES];
        jfrc_region_release(journal->region, *place);
        *place = block;
    }
    free(file);
}
