/* Finds out what a path holds, and hands it to from_box.c or from_chunks.c. */
#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "jfr/blackbox/box.h"
#include "jfr/blackbox/from_box.h"
#include "jfr/blackbox/from_chunks.h"
#include "jfr/format/sized.h"
#include "jfrcore_recover.h"

static void recover_image(struct jfrc_output *output, const char *path,
                          const struct jfrc_region_header *image, size_t size, bool is_running)
{
    if (image->version != JFRC_REGION_VERSION) {
        jfrc_output_note(output, JFRC_RECOVERY_LOSS, path,
                         "this black box is of version %" PRIu32 ", and jfrcore " JFRC_VERSION
                         " reads version %d",
                         image->version, JFRC_REGION_VERSION);
        return;
    }
    if (output->opts.pid && output->opts.pid != image->pid)
        return;
    if (is_running)
        jfrc_output_note(output, JFRC_RECOVERY_RUNNING, path,
                         "process %" PRIu32 " is still running, so its newest events may be missing",
                         image->pid);
    struct jfrc_snapshot snapshot;
    if (!jfrc_snapshot_take(&snapshot, image, size, is_running))
        output->status = JFRC_ERROR_MEMORY;
    else if (snapshot.is_damaged)
        jfrc_output_note(output, JFRC_RECOVERY_LOSS, path, "this black box is cut short or damaged");
    if (!output->status && snapshot.pid)
        jfrc_recover_box(output, path, &snapshot, NULL);
    jfrc_snapshot_free(&snapshot);
}

/* False if the file is something else. */
static bool recover_box(struct jfrc_output *output, const char *path, size_t size)
{
    int fd = size >= JFRC_LINE_BYTES ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    if (fd < 0)
        return false;
    struct flock lock = {.l_type = F_RDLCK};
    bool is_running = fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    void *image = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
    close(fd);
    if (image == MAP_FAILED)
        return false;
    bool is_box = memcmp(image, JFRC_REGION_MAGIC, sizeof JFRC_REGION_MAGIC) == 0;
    if (is_box)
        recover_image(output, path, image, size, is_running);
    munmap(image, size);
    return is_box;
}

static void recover_file(struct jfrc_output *output, const char *path, const struct stat *file,
                         struct jfrc_lender *lender)
{
    struct jfrc_reader *reader;
    if (!jfrc_output_accept_input(output, path) ||
        (S_ISREG(file->st_mode) && recover_box(output, path, (size_t)file->st_size)))
        return;
    if (jfrc_reader_open(path, NULL, &reader) != JFRC_OK) {
        jfrc_output_note_error(output, path);
    } else {
        jfrc_recover_chunks(output, path, reader, lender);
        jfrc_reader_destroy(reader);
    }
}

/* If a directory has black boxes, they say which chunks belong to them. Else it is a repository, or has some.
 */
static void recover_directory(struct jfrc_output *output, const char *directory, int levels_below)
{
    struct dirent **entries;
    int count = scandir(directory, &entries, NULL, versionsort);
    if (count < 0) {
        jfrc_output_note_error(output, directory);
        return;
    }
    bool has_boxes = output->opts.pid != 0;
    for (int i = 0; i < count; i++)
        has_boxes |= jfrc_has_suffix(entries[i]->d_name, JFRC_BOX_SUFFIX);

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
        bool is_wanted = has_boxes ? jfrc_has_suffix(name, JFRC_BOX_SUFFIX) : jfrc_is_chunk_name(name);
        if (stat(path, &file) != 0 && is_wanted)
            jfrc_output_note_error(output, path);
        else if (is_wanted && S_ISREG(file.st_mode) && file.st_size > 0)
            recover_file(output, path, &file, &lender);
        else if (!has_boxes && levels_below > 0 && lstat(path, &file) == 0 && S_ISDIR(file.st_mode))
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
    struct jfrc_lender lender = {0};
    struct stat file;
    if (stat(path, &file) != 0)
        jfrc_output_note_error(&output, path);
    else if (S_ISDIR(file.st_mode))
        recover_directory(&output, path, 1);
    else
        recover_file(&output, path, &file, &lender);
    jfrc_bytes_free(&lender.descriptor);
    return output.status || output.chunk_count > 0 ? output.status : JFRC_ERROR_FORMAT;
}
