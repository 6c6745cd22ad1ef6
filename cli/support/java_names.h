/* Class and method names as Java source spells them. Nothing here escapes its output. */
#ifndef JFRC_CLI_JAVA_NAMES_H
#define JFRC_CLI_JAVA_NAMES_H

#include <jfrcore_reader.h>

#include "support/buffer.h"

enum method_style {
    METHOD_PARAMETERS = 1, /* with the simple names of its parameter types */
    METHOD_STABLE = 2,     /* without the numbers and addresses that generated classes get in each run */
};

/* Nothing for a value that is no string. */
void put_string_value(struct buffer *out, struct jfrc_value string);

/* With dots. An array of `array_length` > 0 shows it in its first brackets. */
void put_class_name(struct buffer *out, struct jfrc_value class_value, int64_t array_length);

enum {
    NATIVE_MODIFIER = 0x100,
};

/* `style` combines enum method_style. */
void put_method_name(struct buffer *out, struct jfrc_value method, unsigned style);

/* Likewise for another function of that method's library, or for NULL the method itself. */
void put_function_name(struct buffer *out, struct jfrc_value method, const char *function, unsigned style);

#endif
