/* The paths that `jfrc record` hands to processes with other working directories and descriptors. */
#ifndef JFRC_CLI_RECORD_PATHS_H
#define JFRC_CLI_RECORD_PATHS_H

/* Exits unless it can be written: better now than when a long run ends. */
void check_writable(const char *path);

enum path_use {
    PATH_IS_PATTERN = 1, /* which gets %p and %t filled in */
    PATH_IS_OPTION = 2,  /* of the agent */
};

/* For the caller to free. It stays relative, with a warning, if those uses would misread the folder's name.
 */
char *absolute_path(const char *path, unsigned uses);

/*
 * For the caller to free. A link is followed now, since /dev/stdout leads elsewhere in each process. NULL if
 * it leads to something without a name, or to a pipe, which jdk.jfr opens twice and then waits on for ever.
 */
char *followed_path(const char *path);

#endif
