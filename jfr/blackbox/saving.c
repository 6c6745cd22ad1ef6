#include "jfr/blackbox/saving.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "jfr/blackbox/from_box.h"
#include "jfr/blackbox/names.h"
#include "jfr/reader/chunk.h"
#include "os/file.h"
#include "os/private_file.h"
#include "os/time.h"

enum {
    ROUNDING_NS = 50000,
    TRIES = 32, /* each halves the time, so from a day to some microseconds */
};

/* Of the ends of the events that are kept. */
struct span {
    uint64_t since_ns, until_ns;
};

struct attempt {
    struct jfrc_output output; /* first */
    struct jfrc_life_record life;
    const char *box_path;
    struct jfrc_file file;
    int error;
    uint64_t until_ns;
    uint64_t room_bytes;
    uint64_t file_chunk_count;
};

static uint64_t end_ns_of(struct jfrc_value event)
{
    struct jfrc_members members = jfrc_value_members(event);
    struct jfrc_value member;
    uint64_t ns = 0;
    for (int i = 0; i < 2 && jfrc_members_next(&members, &member); i++) {
        struct jfrc_time time = i == 0 || strcmp(jfrc_field_name(member.field), "duration") == 0
                                    ? jfrc_value_time(member)
                                    : (struct jfrc_time){0};
        if (time.seconds >= 0 && time.seconds <= UINT32_MAX)
            ns += (uint64_t)time.seconds * JFRC_NS_PER_SECOND + (uint64_t)time.nanos;
    }
    return ns;
}

/* Notes the last event, and hands those in the time to `cut`, which may be NULL. Returns their number. */
static uint64_t read_events(struct attempt *attempt, struct jfrc_chunk *chunk, struct jfrc_cut *cut,
                            enum jfrc_status *status)
{
    struct jfrc_events *events = NULL;
    uint64_t count = 0;
    *status = jfrc_events_create(chunk, NULL, &events);
    for (struct jfrc_value event; !*status && jfrc_events_next(events, &event);) {
        uint64_t end_ns = end_ns_of(event);
        if (end_ns > attempt->life.last_event_ns)
            attempt->life.last_event_ns = end_ns;
        if (cut && end_ns >= attempt->output.since_ns && end_ns <= attempt->until_ns) {
            *status = jfrc_cut_add(cut, event);
            count++;
        }
    }
    jfrc_events_destroy(events);
    if (*status != JFRC_ERROR_MEMORY) /* a chunk that cannot be read has no events */
        *status = JFRC_OK;
    return count;
}

static enum jfrc_status write_out(void *context, const void *data, size_t size)
{
    struct attempt *attempt = context;
    if (size > attempt->room_bytes)
        return JFRC_ERROR_LIMIT;
    attempt->room_bytes -= size;
    attempt->error =
        jfrc_file_is_intact(&attempt->file) && jfrc_write_fully(attempt->file.fd, data, size) ? 0 : errno;
    return attempt->error ? JFRC_ERROR_IO : JFRC_OK;
}

static enum jfrc_status pack(struct jfrc_output *output, struct jfrc_chunk *chunk)
{
    ((struct attempt *)output)->file_chunk_count++;
    return jfrc_chunk_pack(chunk, 0, write_out, output);
}

static enum jfrc_status collect(void *bytes, const void *data, size_t size)
{
    jfrc_bytes_put(bytes, data, size);
    return JFRC_OK;
}

static enum jfrc_status pack_part(struct attempt *attempt, struct jfrc_chunk *chunk)
{
    struct jfrc_cut_opts opts = {.struct_size = sizeof opts, .start_ns = (int64_t)attempt->output.since_ns};
    struct jfrc_cut *cut = NULL;
    struct jfrc_bytes bytes = {0};
    enum jfrc_status status = jfrc_cut_create(chunk, &opts, &cut);
    if (!status && read_events(attempt, chunk, cut, &status) > 0 && !status &&
        !(status = jfrc_cut_write(cut, collect, &bytes)))
        status = jfrc_output_show(&attempt->output, &bytes, pack);
    jfrc_cut_destroy(cut);
    jfrc_bytes_free(&bytes);
    return status == JFRC_ERROR_FORMAT ? JFRC_OK : status;
}

static enum jfrc_status find_last_event(struct jfrc_output *output, struct jfrc_chunk *chunk)
{
    enum jfrc_status status;
    read_events((struct attempt *)output, chunk, NULL, &status);
    return status;
}

static enum jfrc_status take_chunk(struct jfrc_output *output, struct jfrc_chunk *chunk)
{
    struct attempt *attempt = (struct attempt *)output;
    bool is_whole = chunk->header.start_ns >= output->since_ns &&
                    chunk->header.start_ns + chunk->header.duration_ns <= attempt->until_ns;
    return is_whole ? pack(output, chunk) : pack_part(attempt, chunk);
}

static void keep_note(void *context, enum jfrc_recovery_note note, const char *path, const char *text)
{
    struct attempt *attempt = context;
    char sentence[sizeof attempt->life.loss];
    bool names_file = strcmp(path, attempt->box_path) != 0;
    snprintf(sentence, sizeof sentence, "%s%s%s", names_file ? path : "", names_file ? ": " : "", text);
    if (note == JFRC_RECOVERY_LOSS)
        jfrc_life_add_loss(&attempt->life, sentence);
}

/* Earlier chunks are read only if the last has no event. Returns the start of the first, or 0. */
static uint64_t find_times(const char *box_path, const struct jfrc_snapshot *snapshot,
                           struct jfrc_life_record *life)
{
    struct attempt attempt = {0};
    for (int reads_all = 0; reads_all < 2 && !attempt.life.last_event_ns; reads_all++) {
        attempt.output =
            (struct jfrc_output){.take = find_last_event, .since_ns = reads_all ? 0 : UINT64_MAX};
        jfrc_recover_box(&attempt.output, box_path, snapshot, NULL);
    }
    life->last_event_ns = attempt.life.last_event_ns;
    life->seen_ns = life->seen_ns > life->last_event_ns ? life->seen_ns : life->last_event_ns;
    return attempt.output.first_ns;
}

static void replace_guess(struct jfrc_life_record *life, uint64_t first_ns)
{
    life->start_ns = first_ns ? first_ns : life->start_ns;
    life->seen_ns = life->last_event_ns ? life->last_event_ns : life->start_ns;
}

bool jfrc_find_times(const char *box_path, const struct jfrc_snapshot *snapshot, bool is_guess,
                     struct jfrc_life_record *life)
{
    uint64_t first_ns = find_times(box_path, snapshot, life);
    if (is_guess)
        replace_guess(life, first_ns);
    return first_ns != 0;
}

/* Returns 0 or an errno, which is EMSGSIZE for a file that would be too large, and ERANGE for too small. */
static int write_file(struct jfrc_saving *saving, const char *part, struct span span, uint64_t least_bytes)
{
    struct attempt attempt = {
        .output = {.opts = {.note = keep_note, .context = &attempt},
                   .take = take_chunk,
                   .since_ns = span.since_ns},
        .life = saving->life,
        .box_path = saving->box_path,
        .until_ns = span.until_ns,
        .room_bytes = saving->most_bytes,
    };
    unlink(part);
    int fd = jfrc_file_hold(&attempt.file, jfrc_open(part, O_WRONLY | O_CREAT | O_EXCL, 0600));
    if (fd < 0)
        return errno;
    if (span.since_ns > saving->since_ns)
        jfrc_life_add_loss(&attempt.life,
                           "its oldest events are left out, to keep the folder within its size");
    jfrc_recover_box(&attempt.output, saving->box_path, saving->snapshot, NULL);
    attempt.life.last_event_ns =
        span.until_ns == UINT64_MAX ? saving->life.last_event_ns : saving->life.trigger_end_ns;
    enum jfrc_status status = attempt.output.status;
    int error = attempt.error                  ? attempt.error
                : status                       ? (status == JFRC_ERROR_LIMIT ? EMSGSIZE : ENOMEM)
                : attempt.output.passing_error ? attempt.output.passing_error
                : saving->most_bytes - attempt.room_bytes < least_bytes ? ERANGE
                : attempt.file_chunk_count == 0                         ? ENODATA
                                                                        : 0;
    /* The box goes next, and it may have been on the disk for long. */
    if (!error && (!jfrc_file_is_intact(&attempt.file) || !jfrc_life_write_trailer(fd, &attempt.life) ||
                   syscall(SYS_fdatasync, fd) != 0 || !jfrc_file_is_intact(&attempt.file) ||
                   rename(part, saving->path) != 0))
        error = errno;
    jfrc_file_close(&attempt.file);
    if (error)
        unlink(part);
    if (!error || error == ENODATA)
        saving->life = attempt.life;
    return error;
}

int jfrc_save(struct jfrc_saving *saving)
{
    char part[PATH_MAX];
    jfrc_sibling(part, saving->box_path, JFRC_PART_SUFFIX);
    uint64_t first_ns = find_times(saving->box_path, saving->snapshot, &saving->life);
    if (saving->is_guess)
        replace_guess(&saving->life, first_ns);
    struct span span = {saving->since_ns, UINT64_MAX};
    int error = write_file(saving, part, span, 0);
    /* A window first gives up what came after its event. Readers round that time in their own way. */
    uint64_t cause_ns = saving->life.trigger_end_ns;
    if (error == EMSGSIZE && cause_ns) {
        span.until_ns = cause_ns + ROUNDING_NS;
        error = write_file(saving, part, span, 0);
    }
    uint64_t early_ns = span.since_ns > first_ns ? span.since_ns : first_ns;
    uint64_t late_ns = cause_ns ? cause_ns - ROUNDING_NS : saving->life.last_event_ns;
    for (int tries = 0; (error == EMSGSIZE || error == ERANGE) && tries <= TRIES; tries++) {
        bool is_last = tries == TRIES || early_ns >= late_ns;
        span.since_ns = is_last ? late_ns : late_ns - (late_ns - early_ns) / 2;
        error = write_file(saving, part, span, is_last ? 0 : saving->most_bytes / 2);
        *(error == ERANGE ? &late_ns : &early_ns) = span.since_ns;
        if (is_last)
            break;
    }
    return error == EMSGSIZE ? EFBIG : error;
}
