#include "jfr/blackbox/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "os/file.h"
#include "os/macros.h"
#include "os/private_file.h"
#include "os/time.h"

#define UNLIMITED_BYTES (UINT64_C(1) << 56)

enum {
    LISTING_BYTES = 64 << 10, /* so that one call lists a folder, as it was at one moment */
    TRIES = 5,
};

struct survey {
    const char *directory;
    enum jfrc_survey_reach reach;
    bool has_changed;
    struct jfrc_bytes entries;
    uint64_t used_bytes;
    size_t note_count;
};

static bool has_record(const char *path)
{
    struct stat file;
    int fd = jfrc_open(path, O_RDONLY | O_NONBLOCK, 0);
    bool has = fd >= 0 && fstat(fd, &file) == 0 &&
               jfrc_life_read_trailer(fd, (uint64_t)file.st_size, &(struct jfrc_life_record){0});
    jfrc_close(fd);
    return has;
}

static void read_box(struct jfrc_entry *entry, int fd)
{
    char other[PATH_MAX];
    struct jfrc_box_head head;
    jfrc_box_read_head(fd, &head);
    entry->life = head.life;
    entry->is_guess = !head.has_life;
    entry->kind = head.kind == JFRC_HEAD_BLANK   ? JFRC_ENTRY_LITTER
                  : head.kind == JFRC_HEAD_VALID ? JFRC_ENTRY_BOX
                                                 : JFRC_ENTRY_UNREADABLE;
    if (entry->kind == JFRC_ENTRY_BOX && (has_record(jfrc_sibling(other, entry->path, JFRC_PACKED_SUFFIX)) ||
                                          has_record(jfrc_sibling(other, entry->path, JFRC_NOTE_SUFFIX))))
        entry->kind = JFRC_ENTRY_SPENT;
}

/* False for a file that only has a name like ours. */
static bool read_entry(struct survey *survey, struct jfrc_entry *entry, const struct stat *file,
                       bool has_our_name)
{
    bool is_note = jfrc_has_suffix(entry->path, JFRC_NOTE_SUFFIX), is_entry = true;
    int fd = jfrc_open(entry->path, O_RDONLY | O_NONBLOCK, 0);
    survey->has_changed |= fd < 0 && errno == ENOENT;
    entry->life.start_ns = entry->life.seen_ns = jfrc_ns_of(file->st_mtim);
    entry->kind = JFRC_ENTRY_UNREADABLE;
    if (fd < 0)
        is_entry = errno != ENOENT && (has_our_name || jfrc_has_suffix(entry->path, JFRC_BOX_SUFFIX));
    else if (jfrc_has_suffix(entry->path, JFRC_BOX_SUFFIX))
        read_box(entry, fd);
    else if (jfrc_has_suffix(entry->path, JFRC_PART_SUFFIX) || (is_note && file->st_size == 0))
        entry->kind = JFRC_ENTRY_LITTER, is_entry = has_our_name;
    else if (jfrc_life_read_trailer(fd, (uint64_t)file->st_size, &entry->life))
        entry->kind = is_note                       ? JFRC_ENTRY_NOTE
                      : entry->life.trigger_type[0] ? JFRC_ENTRY_WINDOW
                                                    : JFRC_ENTRY_PACKED;
    else
        is_entry = has_our_name;
    jfrc_close(fd);
    char note[PATH_MAX];
    if (entry->kind == JFRC_ENTRY_PACKED && has_record(jfrc_sibling(note, entry->path, JFRC_NOTE_SUFFIX)))
        entry->kind = JFRC_ENTRY_SPENT;
    entry->is_ours = has_our_name && file->st_uid == geteuid() && entry->kind != JFRC_ENTRY_UNREADABLE;
    return is_entry;
}

static void visit(void *context, int directory, const char *name)
{
    static const char *const suffixes[] = {JFRC_BOX_SUFFIX, JFRC_PACKED_SUFFIX, JFRC_NOTE_SUFFIX,
                                           JFRC_PART_SUFFIX};
    struct survey *survey = context;
    const char *suffix = NULL;
    for (size_t i = 0; i < JFRC_COUNT(suffixes); i++)
        suffix = jfrc_has_suffix(name, suffixes[i]) ? suffixes[i] : suffix;
    struct stat file;
    if (!suffix || name[0] == '.')
        return;
    if (fstatat(directory, name, &file, AT_SYMLINK_NOFOLLOW) != 0) {
        survey->has_changed = true;
        return;
    }
    bool has_our_name = S_ISREG(file.st_mode) && jfrc_is_our_name(name, suffix);
    if (!has_our_name && survey->reach != JFRC_SURVEY_ALL && strcmp(suffix, JFRC_PACKED_SUFFIX) != 0)
        return;
    if ((S_ISLNK(file.st_mode) && fstatat(directory, name, &file, 0) != 0) || !S_ISREG(file.st_mode))
        return;
    struct jfrc_entry entry = {.file_bytes = jfrc_bytes_on_disk(&file)};
    if (asprintf(&entry.path, "%s%s%s", survey->directory, jfrc_has_suffix(survey->directory, "/") ? "" : "/",
                 name) < 0) {
        survey->entries.failed = true;
        return;
    }
    entry.bytes = entry.file_bytes + (suffix == suffixes[0] ? jfrc_box_chunk_bytes(entry.path) : 0);
    survey->used_bytes += has_our_name ? entry.bytes : 0;
    survey->note_count += has_our_name && strcmp(suffix, JFRC_NOTE_SUFFIX) == 0 && file.st_uid == geteuid();
    size_t before = survey->entries.size;
    if (survey->reach != JFRC_SURVEY_SIZES && read_entry(survey, &entry, &file, has_our_name))
        jfrc_bytes_put(&survey->entries, &entry, sizeof entry);
    if (survey->entries.size == before)
        free(entry.path);
}

static int by_time(const void *left, const void *right)
{
    const struct jfrc_entry *a = left, *b = right;
    if (a->life.start_ns != b->life.start_ns)
        return a->life.start_ns < b->life.start_ns ? -1 : 1;
    if (a->life.trigger_end_ns != b->life.trigger_end_ns)
        return a->life.trigger_end_ns < b->life.trigger_end_ns ? -1 : 1;
    return strcmp(a->path, b->path);
}

void jfrc_folder_sort(struct jfrc_folder *folder)
{
    if (folder->count > 0)
        qsort(folder->entries, folder->count, sizeof *folder->entries, by_time);
}

static uint64_t free_bytes_of(int fd)
{
    struct statvfs volume;
    return fstatvfs(fd, &volume) != 0 || volume.f_blocks == 0 ||
                   volume.f_bavail > UNLIMITED_BYTES / (volume.f_frsize + 1)
               ? UNLIMITED_BYTES
               : volume.f_bavail * volume.f_frsize;
}

/* A box that is gone has become another file, which the listing may not have had. So it is taken again. */
bool jfrc_folder_survey(struct jfrc_folder *folder, const char *directory, enum jfrc_survey_reach reach)
{
    *folder = (struct jfrc_folder){0};
    void *listing = malloc(LISTING_BYTES);
    int error = listing ? 0 : ENOMEM;
    bool must_repeat = true;
    for (int tries = 0; tries < TRIES && must_repeat && !error; tries++) {
        jfrc_folder_free(folder);
        struct survey survey = {.directory = directory, .reach = reach};
        struct jfrc_file held;
        int fd = jfrc_file_hold(&held, jfrc_open(directory, O_RDONLY | O_DIRECTORY, 0));
        error = fd < 0 || !jfrc_list_directory(fd, listing, LISTING_BYTES, visit, &survey) ? errno
                : survey.entries.failed                                                    ? ENOMEM
                                                                                           : 0;
        *folder = (struct jfrc_folder){(struct jfrc_entry *)(void *)survey.entries.data,
                                       survey.entries.size / sizeof *folder->entries, survey.used_bytes,
                                       free_bytes_of(fd), survey.note_count};
        jfrc_file_close(&held);
        must_repeat = survey.has_changed;
    }
    free(listing);
    if (error)
        jfrc_folder_free(folder);
    jfrc_folder_sort(folder);
    errno = error;
    return !error;
}

void jfrc_folder_free(struct jfrc_folder *folder)
{
    for (size_t i = 0; i < folder->count; i++)
        free(folder->entries[i].path);
    free(folder->entries);
    *folder = (struct jfrc_folder){0};
}
