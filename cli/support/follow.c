#include "support/follow.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/folder.h"
#include "support/message.h"
#include "support/output.h"
#include "support/recordings.h"
#include "support/source.h"
#include "support/tally.h"

enum {
    POLL_US = 100 * 1000,
};

/* The counters of a chunk's file. */
enum {
    DESCRIPTOR, /* 1 more than it, while the file may grow; the JVM may remove the name at any time */
    READ_BYTES,
    STATE,
};

enum state {
    STATE_NEW,
    STATE_OPEN,
    STATE_DONE,
};

struct follower {
    follow_fn *on_growth;
    void *context;
    struct tally files;   /* by path */
    struct tally folders; /* by path; counter 0 is 1 once the newest chunk read from it is final */
    size_t open_count;
    bool is_stopped;
    int status;
};

static void close_file(struct follower *follower, struct tally_entry *file)
{
    close((int)file->counts[DESCRIPTOR] - 1);
    file->counts[STATE] = STATE_DONE;
    follower->open_count--;
}

static uint64_t *folder_of(struct follower *follower, const char *path)
{
    return tally_get(&follower->folders, path, (size_t)(strrchr(path, '/') - path))->counts;
}

static void complain(struct follower *follower, const char *path, const struct jfrc_problem *problem)
{
    message("warning: %s: offset %" PRIu64 ": %s", path, problem->offset, problem->text);
    follower->status = STATUS_INCOMPLETE;
}

/* Returns whether the file may still grow. */
static bool read_chunks(struct follower *follower, struct tally_entry *file, struct jfrc_reader *reader)
{
    bool may_grow = true;
    for (struct jfrc_chunk *chunk; !follower->is_stopped && (chunk = jfrc_reader_next(reader));) {
        const struct jfrc_chunk_details *info = jfrc_chunk_info(chunk);
        uint64_t done = file->counts[READ_BYTES];
        if (info->offset + info->size_bytes > done) {
            if (jfrc_chunk_load(chunk) == JFRC_OK)
                follower->is_stopped = !follower->on_growth(follower->context, file->key, chunk,
                                                            done > info->offset ? done - info->offset : 0);
            /* A first flush may come without metadata; its events are read with the next. */
            if (jfrc_chunk_load(chunk) == JFRC_OK || !info->is_unfinished) {
                file->counts[READ_BYTES] = info->offset + info->size_bytes;
                if (jfrc_chunk_problem(chunk))
                    complain(follower, file->key, jfrc_chunk_problem(chunk));
            }
        }
        may_grow = info->is_unfinished;
        *folder_of(follower, file->key) = info->is_final && !info->is_unfinished;
        jfrc_chunk_destroy(chunk);
    }
    const struct jfrc_problem *problem = jfrc_reader_problem(reader);
    if (problem)
        complain(follower, file->key, problem);
    return may_grow && !problem;
}

static void poll_file(struct follower *follower, struct tally_entry *file)
{
    int descriptor = (int)file->counts[DESCRIPTOR] - 1;
    struct stat about; /* before the reading, so that the last flush before a removal is not missed */
    bool is_removed = fstat(descriptor, &about) != 0 || about.st_nlink == 0;
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    struct jfrc_reader *reader;
    struct jfrc_reader_opts opts = reader_options();
    opts.is_live = true;
    if (jfrc_reader_open(path, &opts, &reader) != JFRC_OK)
        die("%s: %s", file->key, strerror(errno));
    if (!read_chunks(follower, file, reader) || is_removed)
        close_file(follower, file);
    jfrc_reader_destroy(reader);
}

static void poll_open_files(struct follower *follower)
{
    for (size_t i = 0; i < follower->files.count && follower->open_count > 0; i++) {
        if (follower->files.entries[i]->counts[STATE] == STATE_OPEN)
            poll_file(follower, follower->files.entries[i]);
    }
}

/* The chunks before a new one are read first, since they may have been finished a moment ago. */
static void open_file(struct follower *follower, struct tally_entry *file)
{
    int descriptor = open(file->key, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0 && errno != ENOENT)
        die("%s: %s", file->key, strerror(errno));
    file->counts[DESCRIPTOR] = (uint64_t)descriptor + 1;
    file->counts[STATE] = descriptor < 0 ? STATE_DONE : STATE_OPEN;
    follower->open_count += descriptor >= 0;
    poll_open_files(follower);
}

static void find_files(struct follower *follower, const char *folder)
{
    FTS *tree = open_folder(folder);
    for (FTSENT *entry; !follower->is_stopped && (entry = next_in_folder(tree));) {
        struct tally_entry *file = entry->fts_info == FTS_F && has_ending(entry->fts_name, ".jfr")
                                       ? tally_get_text(&follower->files, entry->fts_path)
                                       : NULL;
        if (file && file->counts[STATE] == STATE_NEW)
            open_file(follower, file);
    }
    fts_close(tree);
}

static bool has_ended(const struct follower *follower, const char *folder)
{
    for (size_t i = 0; i < follower->folders.count; i++) {
        if (!follower->folders.entries[i]->counts[0] && access(follower->folders.entries[i]->key, F_OK) == 0)
            return false;
    }
    return follower->open_count == 0 && (follower->folders.count > 0 || access(folder, F_OK) != 0);
}

int follow_repository(const char *folder, follow_fn *on_growth, void *context)
{
    struct stat about;
    if (stat(folder, &about) != 0)
        die("%s: %s", folder, strerror(errno));
    if (!S_ISDIR(about.st_mode))
        die("%s: only a repository's folder can be followed", folder);
    guard_mappings();
    struct follower follower = {on_growth, context, .status = STATUS_OK};
    for (;; usleep(POLL_US)) {
        poll_open_files(&follower);
        find_files(&follower, folder);
        if (follower.is_stopped || has_ended(&follower, folder))
            break;
        output_check_reader();
    }
    tally_free(&follower.files);
    tally_free(&follower.folders);
    return follower.status;
}
