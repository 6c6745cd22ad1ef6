#include "jfr/blackbox/output.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "os/file.h"

enum jfrc_status jfrc_output_show(struct jfrc_output *output, const struct jfrc_bytes *bytes,
                                  jfrc_chunk_taker *take)
{
    struct jfrc_reader *reader = NULL;
    enum jfrc_status status =
        bytes->failed ? JFRC_ERROR_MEMORY : jfrc_reader_open_memory(bytes->data, bytes->size, NULL, &reader);
    struct jfrc_chunk *chunk = status ? NULL : jfrc_reader_next(reader);
    const struct jfrc_problem *problem = status || chunk ? NULL : jfrc_reader_problem(reader);
    if (chunk)
        status = take(output, chunk);
    else if (problem && problem->status == JFRC_ERROR_MEMORY)
        status = JFRC_ERROR_MEMORY;
    else if (problem)
        jfrc_output_note(output, JFRC_RECOVERY_LOSS, "a chunk", "%s", problem->text);
    jfrc_chunk_destroy(chunk);
    jfrc_reader_destroy(reader);
    return status;
}

void jfrc_output_put_chunk(struct jfrc_output *output, const struct jfrc_header *header,
                           const uint8_t *records)
{
    const struct jfrc_recover_opts *opts = &output->opts;
    uint8_t bytes[JFRC_HEADER_BYTES];
    jfrc_header_encode(header, bytes);
    if (!output->status && output->take) {
        struct jfrc_bytes whole = {0};
        jfrc_bytes_put(&whole, bytes, sizeof bytes);
        jfrc_bytes_put(&whole, records, header->size_bytes - sizeof bytes);
        output->status = jfrc_output_show(output, &whole, output->take);
        jfrc_bytes_free(&whole);
    } else if (!output->status && !(output->status = opts->write(opts->context, bytes, sizeof bytes))) {
        output->status = opts->write(opts->context, records, header->size_bytes - sizeof bytes);
    }
    output->chunk_count++;
}

void jfrc_output_note(const struct jfrc_output *output, enum jfrc_recovery_note note, const char *path,
                      const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    if (output->opts.note && vasprintf(&text, format, arguments) >= 0) {
        output->opts.note(output->opts.context, note, path, text);
        free(text);
    }
    va_end(arguments);
}

void jfrc_output_note_error(struct jfrc_output *output, const char *path)
{
    if (errno == ENOMEM || errno == EMFILE || errno == ENFILE || errno == EIO)
        output->passing_error = errno;
    if (output->opts.note)
        jfrc_output_note(output, JFRC_RECOVERY_LOSS, path, "%s", strerror(errno));
}

bool jfrc_output_accept_input(struct jfrc_output *output, const char *path)
{
    struct stat input, target;
    if (!output->opts.output_path || stat(output->opts.output_path, &target) != 0 ||
        stat(path, &input) != 0 || !jfrc_is_same_file(&target, &input))
        return true;
    jfrc_output_note(output, JFRC_RECOVERY_LOSS, path, "this is among the input, and cannot be the output");
    output->status = JFRC_ERROR_ARGUMENT;
    return false;
}
