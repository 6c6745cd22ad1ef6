#include "jfrcore_status.h"

const char *jfrc_status_text(enum jfrc_status status)
{
    switch (status) {
    case JFRC_OK:
        return "success";
    case JFRC_ERROR_ARGUMENT:
        return "invalid argument";
    case JFRC_ERROR_STATE:
        return "not valid in this state";
    case JFRC_ERROR_MEMORY:
        return "out of memory";
    case JFRC_ERROR_IO:
        return "input or output failed";
    case JFRC_ERROR_FORMAT:
        return "malformed input";
    case JFRC_ERROR_TRUNCATED:
        return "input ends too early";
    case JFRC_ERROR_LIMIT:
        return "limit exceeded";
    case JFRC_ERROR_UNSUPPORTED:
        return "not supported";
    case JFRC_ERROR_BUSY:
        return "interrupted by a signal handler";
    }
    return "unknown status";
}
