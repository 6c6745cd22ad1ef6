#include "jfr/blackbox/recovery.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

void jfrc_recovery_put_chunk(struct jfrc_recovery *recovery, const struct jfrc_header *header,
                             const uint8_t *records)
{
    const struct jfrc_recover_opts *opts = &recovery->opts;
    uint8_t bytes[JFRC_HEADER_BYTES];
    jfrc_header_encode(header, bytes);
    if (!recovery->status)
        recovery->status = opts->write(opts->context, bytes, sizeof bytes);
    if (!recovery->status)
        recovery->status = opts->write(opts->context, records, header->size_bytes - sizeof bytes);
    recovery->chunk_count++;
}

void jfrc_recovery_note(const struct jfrc_recovery *recovery, enum jfrc_recovery_note note, const char *path,
                        const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    if (recovery->opts.note && vasprintf(&text, format, arguments) >= 0) {
        recovery->opts.note(recovery->opts.context, note, path, text);
        free(text);
    }
    va_end(arguments);
}

void jfrc_recovery_note_error(const struct jfrc_recovery *recovery, const char *path)
{
    if (recovery->opts.note)
        jfrc_recovery_note(recovery, JFRC_RECOVERY_LOSS, path, "%s", strerror(errno));
}

bool jfrc_recovery_accept_input(struct jfrc_recovery *recovery, const char *path)
{
    struct stat input, output;
    if (!recovery->opts.output_path || stat(recovery->opts.output_path, &output) != 0 ||
        stat(path, &input) != 0 || output.st_dev != input.st_dev || output.st_ino != input.st_ino)
        return true;
    jfrc_recovery_note(recovery, JFRC_RECOVERY_LOSS, path,
                       "this is among the input, and cannot be the output");
    recovery->status = JFRC_ERROR_ARGUMENT;
    return false;
}

bool jfrc_has_suffix(const char *name, const char *suffix)
{
    size_t length = strlen(name), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(name + length - suffix_length, suffix) == 0;
}
