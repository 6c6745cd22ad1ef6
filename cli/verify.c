/* jfrc verify: does every chunk stand alone? */
#include <inttypes.h>
#include <stdlib.h>

#include "command.h"
#include "support/output.h"
#include "support/recordings.h"

enum {
    SHOWN_PER_CHUNK = 10,
};

struct findings {
    uint64_t event_count;
    uint64_t missing_count;
    struct buffer lines; /* C strings, one after another */
};

struct totals {
    uint64_t chunk_count;
    uint64_t event_count;
    uint64_t missing_count;
};

static void note_finding(void *context, enum jfrc_finding finding, const struct jfrc_problem *problem)
{
    struct findings *findings = context;
    if (finding == JFRC_FINDING_DAMAGE)
        return; /* the chunk's problem is reported as for every command */
    if (finding == JFRC_FINDING_MISSING_KEY && findings->missing_count++ >= SHOWN_PER_CHUNK)
        return;
    put_format(&findings->lines, "offset %" PRIu64 ": %s%s", problem->offset,
               finding == JFRC_FINDING_ODDITY ? "note: " : "", problem->text);
    put_char(&findings->lines, '\0');
}

static void *verify_chunk(const void *context, struct jfrc_chunk *chunk)
{
    (void)context;
    struct findings *findings = allocated(calloc(1, sizeof *findings));
    findings->event_count = jfrc_chunk_verify(chunk, note_finding, findings);
    if (findings->missing_count > SHOWN_PER_CHUNK) {
        put_format(&findings->lines, "%" PRIu64 " more in the chunk at offset %" PRIu64,
                   findings->missing_count - SHOWN_PER_CHUNK, jfrc_chunk_info(chunk)->offset);
        put_char(&findings->lines, '\0');
    }
    return findings;
}

static void report_chunk(void *context, const char *name, struct jfrc_chunk *chunk, void *result)
{
    (void)chunk;
    struct totals *totals = context;
    struct findings *findings = result;
    totals->chunk_count++;
    totals->event_count += findings->event_count;
    totals->missing_count += findings->missing_count;
    for (size_t at = 0; at < findings->lines.size; at += strlen(findings->lines.data + at) + 1)
        message("%s: %s", name, findings->lines.data + at);
    buffer_free(&findings->lines);
    free(findings);
}

static int run(int argc, char **argv)
{
    next_option(argc, argv);
    struct totals totals = {0};
    int status =
        read_recordings(input_arguments(argv),
                        &(struct steps){.context = &totals, .work = verify_chunk, .finish = report_chunk});
    if (totals.chunk_count == 0)
        return status;

    struct buffer out = {0};
    put_format(&out, "%s: %" PRIu64 " chunk%s, %" PRIu64 " event%s, %" PRIu64 " unresolved key%s\n",
               status == STATUS_INCOMPLETE                    ? "INCOMPLETE"
               : status == STATUS_OK && !totals.missing_count ? "OK"
                                                              : "FAILED",
               totals.chunk_count, totals.chunk_count == 1 ? "" : "s", totals.event_count,
               totals.event_count == 1 ? "" : "s", totals.missing_count,
               totals.missing_count == 1 ? "" : "s");
    output_flush(&out);
    buffer_free(&out);
    return status == STATUS_OK && totals.missing_count > 0 ? STATUS_UNRESOLVED : status;
}

const struct command verify_command = {
    .name = "verify",
    .purpose = "Check that every key of every chunk resolves",
    .arguments = "FILE...",
    .details = "Decodes every event and constant. The exit status is 0 if all is well, 4 if a key\n"
               "has no constant in its chunk, 3 if the input is cut short or damaged, and 1 if it\n"
               "cannot be read at all.\n"
               "\n"
               "Example:\n"
               "  jfrc verify app.jfr && jfrc pack app.jfr -o app.jfr.zst\n",
    .short_options = ":h",
    .options = (const struct option[]){{"help", no_argument, NULL, 'h'}, {0}},
    .run = run,
};
