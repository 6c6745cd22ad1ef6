/* What `jfrc attach` shares with `jfrc probes`. Both end the program on failure. */
#ifndef JFRC_CLI_ATTACH_H
#define JFRC_CLI_ATTACH_H

#include <sys/types.h>

pid_t pid_argument(const char *text);

/* Prints the output of jfrc_attach_command(). */
void run_in_jvm(pid_t pid, const char *command, int count, const char *const *arguments);

#endif
