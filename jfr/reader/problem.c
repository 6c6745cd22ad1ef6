#include "jfr/reader/problem.h"

#include <stdarg.h>
#include <stdio.h>

enum jfrc_status jfrc_problem_set(struct jfrc_problem_slot *slot, enum jfrc_status status, uint64_t offset,
                                  const char *format, ...)
{
    if (slot->problem.status)
        return status;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(slot->text, sizeof slot->text, format, arguments);
    va_end(arguments);
    slot->problem = (struct jfrc_problem){.status = status, .offset = offset, .text = slot->text};
    return status;
}
