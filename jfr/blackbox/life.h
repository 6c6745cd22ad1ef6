/*
 * What is known of one run of a process. It lies in the process's box, and later at the end of each file that
 * is made of the box. Its layout is a released format (docs/blackbox-format.md).
 */
#ifndef JFRC_BLACKBOX_LIFE_H
#define JFRC_BLACKBOX_LIFE_H

#include "buffers/region.h"
#include "jfrcore_recover.h"

enum jfrc_life_flag {
    JFRC_LIFE_STARTS_SERIES = 1, /* one of these two is set when the box is packed */
    JFRC_LIFE_CONTINUES_SERIES = 2,
    JFRC_LIFE_WAS_SHORTENED = 4, /* while it ran, its oldest chunks gave way to the bound */
    JFRC_LIFE_WAS_REMOVED = 8,   /* its recording did */
};

/* Times are in nanoseconds since 1970. A number that is not known is 0, and a text empty. */
struct jfrc_life_record {
    uint64_t start_ns;
    uint64_t seen_ns; /* it was alive then */
    uint64_t last_event_ns;
    uint64_t trigger_end_ns, trigger_duration_ns; /* of the event that a window was saved for */
    uint32_t pid;
    uint32_t state; /* an enum jfrc_life_state */
    uint32_t signal;
    uint32_t flags;
    uint64_t unused;
    char host[128];
    char trigger_type[256];
    char loss[576];
    char command[1024];
};
JFRC_PIN(jfrc_life_record, pid, 40);
JFRC_PIN(jfrc_life_record, host, 64);
JFRC_PIN(jfrc_life_record, trigger_type, 192);
JFRC_PIN(jfrc_life_record, loss, 448);
JFRC_PIN(jfrc_life_record, command, 1024);

/* Of the calling process, from now on. It opens a file, so it is for a job of os/private_file.h. */
void jfrc_life_begin(struct jfrc_life_record *life);

/* Adds a sentence to `loss`, if it has room. */
void jfrc_life_add_loss(struct jfrc_life_record *life, const char *text);

/* These two fail if the file has no record there. */
bool jfrc_life_read(int fd, uint64_t offset, struct jfrc_life_record *life);
bool jfrc_life_read_trailer(int fd, uint64_t file_bytes, struct jfrc_life_record *life);

/* Appends it as a frame that zstd passes over. Signal-safe. */
bool jfrc_life_write_trailer(int fd, const struct jfrc_life_record *life);

/* Makes a file of the trailer alone, unless there is one. Signal-safe. */
bool jfrc_life_write_note(const char *path, const struct jfrc_life_record *life);

#endif
