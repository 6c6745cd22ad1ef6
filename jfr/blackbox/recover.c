/* Finds out what a path holds, and hands it to from_box.c or from_chunks.c. */
#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "jfr/blackbox/from_box.h"
#include "jfr/blackbox/from_chunks.h"
#include "jfr/blackbox/joining.h"
#include "jfr/blackbox/lives.h"
#include "jfr/format/sized.h"
#include "jfrcore_recover.h"
#include "os/file.h"

#define FOR_THE_BOUND "to keep the folder within its size"

static void tell_of_life(const struct jfrc_output *output, const char *path,
                         const struct jfrc_life_record *life)
{
    if (life->flags & JFRC_LIFE_WAS_REMOVED)
        jfrc_output_note(output, JFRC_RECOVERY_LOSS, path,
                         "the recording of process %" PRIu32 " was removed, " FOR_THE_BOUND, life->pid);
    else if (life->loss[0])
        jfrc_output_note(output, JFRC_RECOVERY_LOSS, path, "%s", life->loss);
    if ((life->flags & (JFRC_LIFE_WAS_SHORTENED | JFRC_LIFE_WAS_REMOVED)) == JFRC_LIFE_WAS_SHORTENED &&
        !life->trigger_type[0])
        jfrc_output_note(output, JFRC_RECOVERY_DONE, path,
                         "process %" PRIu32 " kept only its newest chunks, " FOR_THE_BOUND, life->pid);
}

static void recover_box(struct jfrc_output *output, const char *path, int fd,
                        const struct jfrc_box_head *head)
{
    if (head->kind == JFRC_HEAD_OTHER_VERSION) {
        jfrc_output_note(output, JFRC_RECOVERY_LOSS, path,
                         "this black box is of version %" PRIu32 ", and jfrcore " JFRC_VERSION
                         " reads versions 1 to %d",
                         head->version, JFRC_REGION_VERSION);
        return;
    }
    if (output->opts.pid && output->opts.pid != head->life.pid)
        return;
    if (head->is_running)
        jfrc_output_note(output, JFRC_RECOVERY_RUNNING, path,
                         "process %" PRIu32 " is still running, so its newest events may be missing",
                         head->life.pid);
    struct jfrc_snapshot snapshot;
    if (jfrc_box_read(fd, head, &snapshot)) {
        tell_of_life(output, path, &head->life);
        jfrc_box_find_repositories(&snapshot, path);
        jfrc_recover_box(output, path, &snapshot, NULL);
    } else if (errno == ENOMEM) {
        output->status = JFRC_ERROR_MEMORY;
    } else {
        jfrc_output_note_error(output, path);
    }
    jfrc_snapshot_free(&snapshot);
}

static void recover_recording(struct jfrc_output *output, const char *path, struct jfrc_lender *lender)
{
    struct jfrc_reader *reader;
    if (jfrc_reader_open(path, NULL, &reader) != JFRC_OK) {
        jfrc_output_note_error(output, path);
    } else {
        jfrc_recover_chunks(output, path, reader, lender);
        jfrc_reader_destroy(reader);
    }
}

/* A box may have been packed since the caller learnt its name, and that file removed. */
static const char *find_successor(char found[PATH_MAX], const char *path)
{
    bool is_gone = !jfrc_exists(path), is_box = jfrc_has_suffix(path, JFRC_BOX_SUFFIX);
    if (is_box && jfrc_exists(jfrc_sibling(found, path, JFRC_PACKED_SUFFIX)))
        return found;
    return is_gone && (is_box || jfrc_has_suffix(path, JFRC_PACKED_SUFFIX)) &&
                   jfrc_exists(jfrc_sibling(found, path, JFRC_NOTE_SUFFIX))
               ? found
               : NULL;
}

static void recover_file(struct jfrc_output *output, const char *path, struct jfrc_lender *lender)
{
    char successor[PATH_MAX];
    struct jfrc_box_head head = {0};
    struct jfrc_life_record life;
    if (!jfrc_output_accept_input(output, path))
        return;
    int fd = jfrc_lives_open(path, &head);
    if (find_successor(successor, path)) {
        recover_file(output, successor, lender);
    } else if (head.kind == JFRC_HEAD_VALID || head.kind == JFRC_HEAD_OTHER_VERSION) {
        recover_box(output, path, fd, &head);
    } else if (fd < 0 || !jfrc_life_read_trailer(fd, head.file_bytes, &life)) {
        recover_recording(output, path, lender);
    } else if (!output->opts.pid || output->opts.pid == life.pid) {
        bool is_note = jfrc_has_suffix(path, JFRC_NOTE_SUFFIX);
        if (!is_note || (!life.loss[0] && !(life.flags & JFRC_LIFE_WAS_REMOVED)))
            jfrc_output_note(output, JFRC_RECOVERY_DONE, path,
                             is_note ? "process %" PRIu32 " was not recording at its end"
                                     : "process %" PRIu32 " left this recording",
                             life.pid);
        tell_of_life(output, path, &life);
        if (!is_note)
            recover_recording(output, path, lender);
    }
    jfrc_box_let_go(fd);
    jfrc_close(fd);
}

static void recover_alone(struct jfrc_output *output, const char *path)
{
    struct jfrc_lender lender = {0};
    recover_file(output, path, &lender);
    jfrc_bytes_free(&lender.descriptor);
}

static bool is_wanted(const struct jfrc_output *output, const struct jfrc_entry *entry)
{
    return jfrc_entry_is_life(entry) && !jfrc_entry_is_clean_exit(entry) &&
           (!output->opts.pid || output->opts.pid == entry->life.pid);
}

static void recover_all_lives(struct jfrc_output *output, const char *directory,
                              const struct jfrc_folder *folder)
{
    struct jfrc_joint joint = {0};
    size_t removed_count = 0;
    for (const struct jfrc_entry *entry = folder->entries; entry < jfrc_folder_end(folder) && !output->status;
         entry++) {
        if (is_wanted(output, entry) && entry->life.flags & JFRC_LIFE_WAS_REMOVED) {
            removed_count++;
        } else if (is_wanted(output, entry) || entry->kind == JFRC_ENTRY_UNREADABLE) {
            jfrc_joint_begin(&joint, output, entry->path);
            recover_alone(&joint.input, entry->path);
            jfrc_joint_end(&joint);
        }
    }
    jfrc_type_ids_free(&joint.type_ids);
    if (removed_count > 0)
        jfrc_output_note(output, JFRC_RECOVERY_LOSS, directory, "%zu %s removed, " FOR_THE_BOUND,
                         removed_count, removed_count == 1 ? "life was" : "lives were");
}

/* If the newest has left nothing, that is a loss, and the one before it stands in. */
static void recover_latest_life(struct jfrc_output *output, struct jfrc_folder *folder)
{
    struct jfrc_entry *const end = jfrc_folder_end(folder);
    for (const struct jfrc_entry *entry = folder->entries; entry < end; entry++) {
        if (entry->kind == JFRC_ENTRY_UNREADABLE)
            jfrc_output_note(output, JFRC_RECOVERY_LOSS, entry->path,
                             "this cannot be read, and may be the newest");
    }
    while (!output->status && output->chunk_count == 0) {
        struct jfrc_entry *newest = NULL;
        for (struct jfrc_entry *entry = folder->entries; entry < end; entry++) {
            if (is_wanted(output, entry) && !jfrc_entry_is_running(entry) &&
                (!newest || entry->life.seen_ns >= newest->life.seen_ns))
                newest = entry;
        }
        if (!newest)
            return;
        recover_alone(output, newest->path);
        if (!output->status && output->chunk_count == 0)
            jfrc_output_note(output, JFRC_RECOVERY_LOSS, newest->path,
                             "this life has no recording, so the one before it is taken");
        newest->kind = JFRC_ENTRY_SPENT;
    }
}

static void recover_repository(struct jfrc_output *output, const char *directory, int levels_below);

/* If a directory has black boxes, they say which chunks belong to them. Else it is a repository, or has some.
 */
static void recover_directory(struct jfrc_output *output, const char *directory, int levels_below)
{
    struct jfrc_folder folder;
    if (!jfrc_lives_survey(&folder, directory))
        jfrc_output_note_error(output, directory);
    else if (output->opts.latest)
        recover_latest_life(output, &folder);
    else if (folder.count > 0 || output->opts.pid)
        recover_all_lives(output, directory, &folder);
    else
        recover_repository(output, directory, levels_below);
    jfrc_folder_free(&folder);
}

static void recover_repository(struct jfrc_output *output, const char *directory, int levels_below)
{
    struct dirent **entries;
    int count = scandir(directory, &entries, NULL, versionsort);
    if (count < 0) {
        jfrc_output_note_error(output, directory);
        return;
    }
    struct jfrc_lender lender = {0};
    for (int i = 0; i < count; free(entries[i++])) {
        const char *name = entries[i]->d_name;
        char *path;
        struct stat file;
        if (name[0] == '.' || output->status)
            continue;
        if (asprintf(&path, "%s/%s", directory, name) < 0) {
            output->status = JFRC_ERROR_MEMORY;
            continue;
        }
        if (stat(path, &file) != 0 && jfrc_is_chunk_name(name))
            jfrc_output_note_error(output, path);
        else if (jfrc_is_chunk_name(name) && S_ISREG(file.st_mode) && file.st_size > 0)
            recover_file(output, path, &lender);
        else if (levels_below > 0 && lstat(path, &file) == 0 && S_ISDIR(file.st_mode))
            recover_directory(output, path, levels_below - 1);
        free(path);
    }
    free(entries);
    jfrc_bytes_free(&lender.descriptor);
}

enum jfrc_status jfrc_recover(const char *path, const struct jfrc_recover_opts *opts)
{
    struct jfrc_output output = {0};
    if (!path || !jfrc_read_sized(&output.opts, sizeof output.opts, opts) || !output.opts.write)
        return JFRC_ERROR_ARGUMENT;
    struct stat file;
    if (stat(path, &file) == 0 && S_ISDIR(file.st_mode))
        recover_directory(&output, path, 1);
    else
        recover_alone(&output, path);
    return output.status || output.chunk_count > 0 ? output.status : JFRC_ERROR_FORMAT;
}
