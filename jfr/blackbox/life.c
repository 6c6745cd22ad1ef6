#include "jfr/blackbox/life.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "jfr/archive/secrets.h"
#include "os/file.h"
#include "os/time.h"

#define TAG "JFRLIFE"

enum {
    SKIPPABLE_FRAME_MAGIC = 0x184D2A5A,
    ARGUMENT_BYTES = 4096,
};

struct trailer {
    uint32_t magic, content_bytes;
    struct jfrc_life_record life;
    char tag[sizeof TAG];
};
_Static_assert(sizeof(struct trailer) == 2064, "stored files end with it");

static void read_command(struct jfrc_life_record *life)
{
    char arguments[ARGUMENT_BYTES + 1] = "";
    int fd = jfrc_open("/proc/self/cmdline", O_RDONLY, 0);
    size_t size = jfrc_read_at(fd, arguments, ARGUMENT_BYTES, 0);
    jfrc_close(fd);
    char *masked = jfrc_secrets_mask_arguments(arguments, size + (size > 0 && arguments[size - 1]));
    const char *command = masked ? masked : "", gap[] = " ... ";
    /* A JVM's main class comes last, after a long class path. */
    size_t length = strlen(command), part = (sizeof life->command - sizeof gap) / 2;
    if (length < sizeof life->command)
        memcpy(life->command, command, length + 1);
    else
        snprintf(life->command, sizeof life->command, "%.*s%s%s", (int)part, command, gap,
                 command + length - part);
    free(masked);
}

void jfrc_life_begin(struct jfrc_life_record *life)
{
    uint64_t now_ns = jfrc_read_clock_ns(CLOCK_REALTIME);
    *life = (struct jfrc_life_record){
        .start_ns = now_ns, .seen_ns = now_ns, .pid = (uint32_t)getpid(), .state = JFRC_LIFE_RUNNING};
    struct utsname system;
    if (uname(&system) == 0)
        snprintf(life->host, sizeof life->host, "%s", system.nodename);
    read_command(life);
}

void jfrc_life_add_loss(struct jfrc_life_record *life, const char *text)
{
    size_t length = strlen(life->loss);
    snprintf(life->loss + length, sizeof life->loss - length, "%s%s", length ? "; " : "", text);
}

static void make_harmless(struct jfrc_life_record *life)
{
    life->host[sizeof life->host - 1] = life->trigger_type[sizeof life->trigger_type - 1] = '\0';
    life->loss[sizeof life->loss - 1] = life->command[sizeof life->command - 1] = '\0';
    if (life->state > JFRC_LIFE_KILLED)
        life->state = JFRC_LIFE_ENDED;
}

bool jfrc_life_read(int fd, uint64_t offset, struct jfrc_life_record *life)
{
    struct jfrc_life_record found;
    if (jfrc_read_at(fd, &found, sizeof found, offset) != sizeof found)
        return false;
    make_harmless(&found);
    *life = found;
    return true;
}

bool jfrc_life_read_trailer(int fd, uint64_t file_bytes, struct jfrc_life_record *life)
{
    struct trailer trailer;
    if (file_bytes < sizeof trailer ||
        jfrc_read_at(fd, &trailer, sizeof trailer, file_bytes - sizeof trailer) != sizeof trailer ||
        trailer.magic != SKIPPABLE_FRAME_MAGIC || memcmp(trailer.tag, TAG, sizeof TAG) != 0)
        return false;
    make_harmless(&trailer.life);
    *life = trailer.life;
    return true;
}

bool jfrc_life_write_trailer(int fd, const struct jfrc_life_record *life)
{
    struct trailer trailer = {SKIPPABLE_FRAME_MAGIC, sizeof trailer - offsetof(struct trailer, life), *life,
                              TAG};
    return jfrc_write_fully(fd, &trailer, sizeof trailer);
}

bool jfrc_life_write_note(const char *path, const struct jfrc_life_record *life)
{
    int fd = jfrc_open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
    bool is_written = fd >= 0 && jfrc_life_write_trailer(fd, life);
    jfrc_close(fd);
    if (fd >= 0 && !is_written)
        unlink(path);
    return is_written;
}
