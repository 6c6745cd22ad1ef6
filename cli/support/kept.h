/* Copies of inputs that can be read only once, for commands that read them twice. */
#ifndef JFRC_CLI_KEPT_H
#define JFRC_CLI_KEPT_H

/* Reads a pipe or "-" to its end, unless that is done. Only while no other thread runs. */
void keep_if_pipe(const char *path);

/* The path at which the copy opens, or NULL if there is none. */
const char *kept_copy(const char *path);

#endif
