#include <stdlib.h>
#include <zstd.h>

#include "jfr/reader/chunk.h"

enum {
    STEP_BYTES = 1 << 20,
};

static enum jfrc_status compress(ZSTD_CCtx *zstd, struct jfrc_chunk *chunk, void *buffer,
                                 jfrc_write_fn *write, void *context)
{
    size_t size = (size_t)chunk->info.input_size_bytes;
    ZSTD_inBuffer in = {.src = chunk->info.input_bytes};
    for (;;) {
        size_t before = in.pos;
        if (in.pos == in.size)
            in.size = size - in.pos > STEP_BYTES ? in.pos + STEP_BYTES : size;
        ZSTD_EndDirective directive = in.size == size ? ZSTD_e_end : ZSTD_e_continue;
        ZSTD_outBuffer out = {.dst = buffer, .size = STEP_BYTES};
        size_t pending = ZSTD_compressStream2(zstd, &out, &in, directive);
        if (ZSTD_isError(pending))
            return JFRC_ERROR_MEMORY; /* the parameters are valid, so nothing else can fail */
        jfrc_chunk_note_read(chunk, in.pos - before);
        enum jfrc_status status = out.pos ? write(context, buffer, out.pos) : JFRC_OK;
        if (status || (directive == ZSTD_e_end && pending == 0))
            return status;
    }
}

enum jfrc_status jfrc_chunk_pack(struct jfrc_chunk *chunk, int level, jfrc_write_fn *write, void *context)
{
    ZSTD_CCtx *zstd = ZSTD_createCCtx();
    void *buffer = malloc(STEP_BYTES);
    enum jfrc_status status = JFRC_ERROR_MEMORY;
    if (zstd && buffer) {
        ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, level);
        ZSTD_CCtx_setParameter(zstd, ZSTD_c_checksumFlag, 1);
        ZSTD_CCtx_setPledgedSrcSize(zstd, chunk->info.input_size_bytes);
        status = compress(zstd, chunk, buffer, write, context);
    }
    free(buffer);
    ZSTD_freeCCtx(zstd);
    return status;
}
