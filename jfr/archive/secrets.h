/* Masks the values whose keys look like secrets. Thread-safe. docs/vm-events.md has the rules. */
#ifndef JFRC_ARCHIVE_SECRETS_H
#define JFRC_ARCHIVE_SECRETS_H

#include <stdbool.h>
#include <stddef.h>

/* Takes the value of the option secrets. If it is wrong, logs why, changes nothing and returns false. */
bool jfrc_secrets_choose(const char *option);

bool jfrc_secrets_match(const char *key);

/* The key of an environment variable: its name, but "" for those that hold the working directory. */
const char *jfrc_secrets_key_of_variable(const char *name);

/* The next two give a copy for the caller to free, or NULL: for no input, and when out of memory. */

/* All of `value` if `key` is a secret's, and else the secrets that are named inside it. */
char *jfrc_secrets_mask_value(const char *key, const char *value);

/* Each of the arguments ends with a NUL. They are joined with spaces. */
char *jfrc_secrets_mask_arguments(const char *arguments, size_t size);

#endif
