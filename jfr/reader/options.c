#include "jfr/reader/options.h"

#include <string.h>

bool jfrc_reader_options_copy(void *ours, size_t size, const void *theirs)
{
    memset(ours, 0, size);
    if (!theirs)
        return true;
    size_t their_size = *(const size_t *)theirs;
    for (size_t i = size; i < their_size; i++) {
        if (((const char *)theirs)[i])
            return false;
    }
    memcpy(ours, theirs, their_size < size ? their_size : size);
    return their_size >= sizeof their_size;
}
