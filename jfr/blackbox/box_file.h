/*
 * A box as a file that others find. Its process locks all of it, and the kernel drops that lock at the
 * process's death. A pid would tell nothing across namespaces. Of a dead box, whoever changes it locks the
 * second byte for writing, and whoever reads it locks that for reading.
 */
#ifndef JFRC_BLACKBOX_BOX_FILE_H
#define JFRC_BLACKBOX_BOX_FILE_H

#include "jfr/blackbox/life.h"
#include "jfr/blackbox/snapshot.h"

struct jfrc_box_head {
    enum {
        JFRC_HEAD_FOREIGN,
        JFRC_HEAD_BLANK, /* its process had not got so far, or has not yet */
        JFRC_HEAD_OTHER_VERSION,
        JFRC_HEAD_VALID,
    } kind;
    uint32_t version;
    bool is_running;
    bool has_life; /* as a box of 0.2.0 has not */
    uint64_t file_bytes, used_bytes;
    struct jfrc_life_record life;
};

void jfrc_box_read_head(int fd, struct jfrc_box_head *head);

/* For its own process, and for a reader and a changer of a dead one. None waits. */
bool jfrc_box_lock(int fd);
bool jfrc_box_share(int fd);

/* Ends a share or a claim, which closing would leave to a child that was forked meanwhile. Accepts -1. */
void jfrc_box_let_go(int fd);

/* Also opens it. -1 unless it is dead, and nobody else has it. */
int jfrc_box_claim(const char *path);

/* False, with errno, if it cannot be read. Free the snapshot whatever the result. */
bool jfrc_box_read(int fd, const struct jfrc_box_head *head, struct jfrc_snapshot *snapshot);

/* A folder may have been moved. So a repository that is found beside `path` counts for the one recorded. */
void jfrc_box_find_repositories(struct jfrc_snapshot *snapshot, const char *path);

/* Of the repositories in its own directory. */
uint64_t jfrc_box_chunk_bytes(const char *path);

/*
 * Removes a box, and the chunks that lie in its folder. With a NULL `snapshot` those are the ones in its own
 * directory, and the call is signal-safe.
 */
void jfrc_box_remove(const char *path, const struct jfrc_snapshot *snapshot);

#endif
