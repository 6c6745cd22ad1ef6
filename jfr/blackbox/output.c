#include "jfr/blackbox/output.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

void jfrc_output_put_chunk(struct jfrc_output *output, const struct jfrc_header *header,
                           const uint8_t *records)
{
    const struct jfrc_recover_opts *opts = &output->opts;
    uint8_t bytes[JFRC_HEADER_BYTES];
    jfrc_header_encode(header, bytes);
    if (!output->status)
        output->status = opts->write(opts->context, bytes, sizeof bytes);
    if (!output->status)
        output->status = opts->write(opts->context, records, header->size_bytes - sizeof bytes);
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

void jfrc_output_note_error(const struct jfrc_output *output, const char *path)
{
    if (output->opts.note)
        jfrc_output_note(output, JFRC_RECOVERY_LOSS, path, "%s", strerror(errno));
}

bool jfrc_output_accept_input(struct jfrc_output *output, const char *path)
{
    struct stat input, target;
    if (!output->opts.output_path || stat(output->opts.output_path, &target) != 0 ||
        stat(path, &input) != 0 || target.st_dev != input.st_dev || target.st_ino != input.st_ino)
        return true;
    jfrc_output_note(output, JFRC_RECOVERY_LOSS, path, "this is among the input, and cannot be the output");
    output->status = JFRC_ERROR_ARGUMENT;
    return false;
}

bool jfrc_has_suffix(const char *name, const char *suffix)
{
    size_t length = strlen(name), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(name + length - suffix_length, suffix) == 0;
}
