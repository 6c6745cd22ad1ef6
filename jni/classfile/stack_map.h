/* The content of a StackMapTable attribute (JVMS 4.7.4). A cursor that has failed is a table without frames.
 */
#ifndef JFRC_CLASSFILE_STACK_MAP_H
#define JFRC_CLASSFILE_STACK_MAP_H

#include "jni/classfile/classfile.h"

/* Where each offset in a method's code, and its end, has moved to. */
struct jfrc_moves {
    const uint32_t *to;
    size_t code_bytes;
};

/* Past every limit of the format if `offset` is outside the code. */
static inline size_t jfrc_moved(struct jfrc_moves moves, size_t offset)
{
    return offset <= moves.code_bytes ? moves.to[offset] : UINT32_MAX;
}

/* Unless `thrown_class` is 0, adds the frame of a handler, without locals, at the old code's end. */
void jfrc_stack_map_copy(struct jfrc_cursor in, struct jfrc_moves moves, uint16_t thrown_class,
                         struct jfrc_bytes *out);

/* Is local 0, which starts as an object and one of `local_count`, an object in every frame? */
bool jfrc_stack_map_keeps_first_local(struct jfrc_cursor in, size_t local_count);

#endif
