#include "jfr/blackbox/lives.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "jfr/blackbox/saving.h"
#include "os/file.h"
#include "os/time.h"

enum {
    PACKER_WAIT_MS = 10000,
    PACKER_POLL_MS = 5,
};

int jfrc_lives_open(const char *path, struct jfrc_box_head *head)
{
    struct stat file;
    /* Opening a pipe would take its writer's data. */
    if (stat(path, &file) != 0 || (errno = EINVAL, !S_ISREG(file.st_mode)))
        return -1;
    int fd = jfrc_open(path, O_RDONLY | O_NONBLOCK, 0);
    if (fd < 0)
        return -1;
    uint64_t deadline_ns = jfrc_monotonic_ns() + PACKER_WAIT_MS * JFRC_NS_PER_MS;
    for (jfrc_box_read_head(fd, head); head->kind == JFRC_HEAD_VALID && !head->is_running &&
                                       !jfrc_box_share(fd) && jfrc_monotonic_ns() < deadline_ns;)
        jfrc_sleep_until(jfrc_monotonic_ns() + PACKER_POLL_MS * JFRC_NS_PER_MS);
    return fd;
}

/* False if it has been packed since the survey. */
static bool read_times(struct jfrc_entry *entry)
{
    struct jfrc_box_head head;
    struct jfrc_snapshot snapshot = {0};
    struct stat file;
    int fd = jfrc_lives_open(entry->path, &head);
    bool is_there = fd >= 0 ? fstat(fd, &file) != 0 || file.st_nlink > 0 : errno != ENOENT;
    if (fd >= 0 && is_there && head.kind == JFRC_HEAD_VALID && jfrc_box_read(fd, &head, &snapshot)) {
        jfrc_box_find_repositories(&snapshot, entry->path);
        jfrc_find_times(entry->path, &snapshot, entry->is_guess, &entry->life);
    }
    jfrc_snapshot_free(&snapshot);
    jfrc_box_let_go(fd);
    jfrc_close(fd);
    return is_there;
}

bool jfrc_lives_survey(struct jfrc_folder *folder, const char *directory)
{
    enum {
        TRIES = 100 /* a link may lead to a deleted box for good */
    };
    for (int tries = 1; jfrc_folder_survey(folder, directory, JFRC_SURVEY_ALL); tries++) {
        bool is_stale = false;
        for (struct jfrc_entry *entry = folder->entries; entry < jfrc_folder_end(folder) && !is_stale;
             entry++)
            is_stale = entry->kind == JFRC_ENTRY_BOX && !read_times(entry) && tries < TRIES;
        if (!is_stale) {
            jfrc_folder_sort(folder);
            return true;
        }
        jfrc_folder_free(folder);
    }
    return false;
}

static const char *known(const char *text)
{
    return text[0] ? text : NULL;
}

static void show(const struct jfrc_entry *entry, jfrc_life_fn *visit, void *context)
{
    const struct jfrc_life_record *life = &entry->life;
    bool is_read = entry->kind != JFRC_ENTRY_UNREADABLE;
    visit(context, &(struct jfrc_life){
                       .path = entry->path,
                       .content = !is_read                              ? JFRC_CONTENT_UNREADABLE
                                  : entry->kind == JFRC_ENTRY_BOX       ? JFRC_CONTENT_BOX
                                  : entry->kind == JFRC_ENTRY_PACKED    ? JFRC_CONTENT_PACKED
                                  : entry->kind == JFRC_ENTRY_WINDOW    ? JFRC_CONTENT_WINDOW
                                  : life->flags & JFRC_LIFE_WAS_REMOVED ? JFRC_CONTENT_REMOVED
                                                                        : JFRC_CONTENT_NONE,
                       .state = is_read ? (enum jfrc_life_state)life->state : JFRC_LIFE_ENDED,
                       .signal = (int32_t)life->signal,
                       .pid = life->pid,
                       .start_ns = is_read ? (int64_t)life->start_ns : 0,
                       .last_event_ns = (int64_t)life->last_event_ns,
                       .size_bytes = entry->bytes,
                       .host = known(life->host),
                       .command = known(life->command),
                       .loss = known(life->loss),
                       .trigger_type = known(life->trigger_type),
                       .trigger_end_ns = (int64_t)life->trigger_end_ns,
                       .trigger_duration_ns = (int64_t)life->trigger_duration_ns,
                   });
}

enum jfrc_status jfrc_list_lives(const char *directory, jfrc_life_fn *visit, void *context)
{
    struct jfrc_folder folder;
    if (!directory || !visit)
        return JFRC_ERROR_ARGUMENT;
    if (!jfrc_lives_survey(&folder, directory))
        return errno == ENOMEM ? JFRC_ERROR_MEMORY : JFRC_ERROR_IO;
    for (const struct jfrc_entry *entry = folder.entries; entry < jfrc_folder_end(&folder); entry++) {
        if (entry->kind != JFRC_ENTRY_LITTER && entry->kind != JFRC_ENTRY_SPENT)
            show(entry, visit, context);
    }
    jfrc_folder_free(&folder);
    return JFRC_OK;
}
