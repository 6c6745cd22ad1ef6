/* What a folder of black boxes holds. Taking a survey opens files, and changes none. */
#ifndef JFRC_BLACKBOX_FOLDER_H
#define JFRC_BLACKBOX_FOLDER_H

#include "jfr/blackbox/box_file.h"
#include "jfr/blackbox/names.h"

enum jfrc_entry_kind {
    JFRC_ENTRY_BOX,
    JFRC_ENTRY_PACKED,
    JFRC_ENTRY_WINDOW,
    JFRC_ENTRY_NOTE,
    JFRC_ENTRY_LITTER,     /* of a writer that has not finished, or was killed */
    JFRC_ENTRY_SPENT,      /* a box that has been packed, or a file whose note says that it is removed */
    JFRC_ENTRY_UNREADABLE, /* another user's, or of another version */
};

struct jfrc_entry {
    char *path;
    enum jfrc_entry_kind kind;
    bool is_ours;  /* to remove: by its name, its content and its owner */
    bool is_guess; /* its times are its file's, for a box without a record */
    uint64_t file_bytes;
    uint64_t bytes; /* on the disk, with a box's chunks */
    struct jfrc_life_record life;
};

struct jfrc_folder {
    struct jfrc_entry *entries; /* by start, and a life before its windows */
    size_t count;
    uint64_t used_bytes; /* by the entries */
    uint64_t free_bytes; /* of the volume */
    size_t note_count;   /* of our user's */
};

enum jfrc_survey_reach {
    JFRC_SURVEY_SIZES, /* no entries, and no file is opened */
    JFRC_SURVEY_OURS,  /* and renamed lives. Closing a program's file may release its locks on that */
    JFRC_SURVEY_ALL,
};

/* False, with errno, leaves it empty. */
bool jfrc_folder_survey(struct jfrc_folder *folder, const char *directory, enum jfrc_survey_reach reach);
void jfrc_folder_free(struct jfrc_folder *folder);

static inline struct jfrc_entry *jfrc_folder_end(const struct jfrc_folder *folder)
{
    return folder->count ? folder->entries + folder->count : folder->entries;
}

static inline bool jfrc_entry_is_life(const struct jfrc_entry *entry)
{
    return entry->kind == JFRC_ENTRY_BOX || entry->kind == JFRC_ENTRY_PACKED ||
           entry->kind == JFRC_ENTRY_NOTE;
}

static inline bool jfrc_entry_is_running(const struct jfrc_entry *entry)
{
    return entry->kind == JFRC_ENTRY_BOX && entry->life.state == JFRC_LIFE_RUNNING;
}

/* Its process removed its own box. */
static inline bool jfrc_entry_is_clean_exit(const struct jfrc_entry *entry)
{
    return entry->kind == JFRC_ENTRY_NOTE && entry->life.state == JFRC_LIFE_EXITED &&
           !(entry->life.flags & JFRC_LIFE_WAS_REMOVED) && !entry->life.loss[0];
}

/* After a change of the entries' times. */
void jfrc_folder_sort(struct jfrc_folder *folder);

#endif
