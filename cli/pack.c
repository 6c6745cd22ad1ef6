/* jfrc pack and jfrc unpack: the input's chunks, byte for byte, with or without zstd around each. */
#include <stdlib.h>

#include "command.h"
#include "support/output.h"
#include "support/recordings.h"

enum {
    DEFAULT_LEVEL = 6,
    MAX_LEVEL = 19, /* higher ones need more memory than a plain `zstd -d` may be given */
};

static void *compress_chunk(const void *level, struct jfrc_chunk *chunk)
{
    struct buffer *frame = allocated(calloc(1, sizeof *frame));
    enum jfrc_status status = jfrc_chunk_pack(chunk, *(const int *)level, write_to_buffer, frame);
    if (status)
        die("cannot compress: %s", jfrc_status_text(status));
    return frame;
}

static void write_chunk(void *context, const char *name, struct jfrc_chunk *chunk, void *frame)
{
    (void)context;
    (void)name;
    if (frame) {
        output_flush(frame);
        buffer_free(frame);
        free(frame);
    } else {
        output_write(jfrc_chunk_info(chunk)->input_bytes, (size_t)jfrc_chunk_info(chunk)->input_size_bytes);
    }
}

static int copy_chunks(int argc, char **argv, bool compresses)
{
    const char *path = NULL;
    int level = DEFAULT_LEVEL;
    for (int option; (option = next_option(argc, argv)) != -1;) {
        if (option == 'o')
            option_text("-o", &path);
        else
            level = (int)option_number("--level", MAX_LEVEL);
    }
    if (!path)
        usage_error("no output is given with -o");
    char **inputs = input_arguments(argv);
    output_open(path, true);
    /* Even a chunk that cannot be read is kept: a better tool may yet get something out of it. */
    struct steps steps = {
        .context = &level,
        .work = compresses ? compress_chunk : NULL,
        .finish = write_chunk,
        .takes_unreadable = true,
    };
    return output_close(read_recordings(inputs, &steps));
}

static int run_pack(int argc, char **argv)
{
    return copy_chunks(argc, argv, true);
}

static int run_unpack(int argc, char **argv)
{
    return copy_chunks(argc, argv, false);
}

const struct command pack_command = {
    .name = "pack",
    .purpose = "Compress with zstd, one checksummed frame for each chunk",
    .arguments = "[--level N] FILE... -o OUT.jfr.zst",
    .details = "  -o, --output OUT  the file to write, or - for standard output\n"
               "  --level N         zstd's level, up to 19 (default 6)\n"
               "\n"
               "Every jfrc command reads the result, and 'zstd -d' gives the recording back.\n"
               "\n"
               "Example:\n"
               "  jfrc pack app.jfr -o app.jfr.zst\n",
    .short_options = ":ho:",
    .options =
        (const struct option[]){
            {"output", required_argument, NULL, 'o'},
            {"level", required_argument, NULL, 'l'},
            {"help", no_argument, NULL, 'h'},
            {0},
        },
    .run = run_pack,
};

const struct command unpack_command = {
    .name = "unpack",
    .purpose = "Write any input as one plain recording",
    .arguments = "FILE... -o OUT.jfr",
    .details = "  -o, --output OUT  the file to write, or - for standard output\n"
               "\n"
               "Examples:\n"
               "  jfrc unpack app.jfr.zst -o app.jfr\n"
               "  jfrc unpack repository/ -o joined.jfr\n",
    .short_options = ":ho:",
    .options = (const struct option[]){{"output", required_argument, NULL, 'o'},
                                       {"help", no_argument, NULL, 'h'},
                                       {0}},
    .run = run_unpack,
};
