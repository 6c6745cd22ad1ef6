/* A subcommand of jfrc, and the reading of its options. */
#ifndef JFRC_CLI_COMMAND_H
#define JFRC_CLI_COMMAND_H

#include <getopt.h>
#include <stdint.h>

#include "support/message.h"

struct command {
    const char *name;
    const char *purpose;
    const char *arguments;
    const char *details;          /* the options and examples */
    const char *short_options;    /* for getopt, which must find "h" and a leading ":" in them */
    const struct option *options; /* must include "help" as 'h' */
    int (*run)(int argc, char **argv);
};

extern const struct command attach_command;
extern const struct command boxes_command;
extern const struct command cut_command;
extern const struct command diff_command;
extern const struct command export_command;
extern const struct command flame_command;
extern const struct command hot_command;
extern const struct command metadata_command;
extern const struct command pack_command;
extern const struct command print_command;
extern const struct command probes_command;
extern const struct command record_command;
extern const struct command recover_command;
extern const struct command report_command;
extern const struct command sql_command;
extern const struct command stats_command;
extern const struct command summary_command;
extern const struct command timeline_command;
extern const struct command unpack_command;
extern const struct command verify_command;
extern const struct command view_command;

/* The running command's next option as getopt gives it, or -1. Deals with --help and with mistakes. */
int next_option(int argc, char **argv);

/* The current option's value, as a number up to `most` or as an index in `choices`, which ends with NULL. */
uint64_t option_number(const char *name, uint64_t most);
int option_choice(const char *name, const char *const *choices);

/* For an option that may be given once. */
void option_text(const char *name, const char **text);

/* Takes the current option as --symbols. */
void option_symbols(void);

/* The arguments after the options. There may be none only if standard input is not a terminal. */
char **input_arguments(char **argv);

__attribute__((format(printf, 1, 2))) _Noreturn void usage_error(const char *format, ...);

#endif
