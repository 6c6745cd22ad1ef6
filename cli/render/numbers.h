/* Numbers as Java prints them. */
#ifndef JFRC_CLI_NUMBERS_H
#define JFRC_CLI_NUMBERS_H

#include <stdbool.h>

#include "support/buffer.h"

/* With leading zeros up to `width` digits. */
void put_unsigned(struct buffer *out, uint64_t value, int width);
void put_signed(struct buffer *out, int64_t value);

/* The fewest digits that read back as `value`, or as the float that it was widened from. */
void put_real(struct buffer *out, double value, bool is_float);

/* Those digits, rounded half up to `decimals` places; printf would round the binary value to even. */
void put_fixed(struct buffer *out, double value, int decimals);

#endif
