#include "jfr/format/sized.h"

#include <string.h>

#include "os/log.h"

enum {
    MAX_STRUCT_BYTES = 4096
};

bool jfrc_read_sized(void *out, size_t out_bytes, const void *given)
{
    memset(out, 0, out_bytes);
    size_t given_bytes = given ? *(const size_t *)given : 0;
    bool fits = !given || (given_bytes >= sizeof given_bytes && given_bytes <= MAX_STRUCT_BYTES);
    for (size_t i = out_bytes; fits && i < given_bytes; i++)
        fits = ((const char *)given)[i] == 0;
    if (!fits)
        jfrc_log(JFRC_LOG_ERROR, "struct_size is %zu: it is not set, or is from a later jfrcore",
                 given_bytes);
    else if (given)
        memcpy(out, given, given_bytes < out_bytes ? given_bytes : out_bytes);
    return fits;
}
