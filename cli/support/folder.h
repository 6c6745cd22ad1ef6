/* The files of a folder and of its direct subfolders, in the order in which a JVM writes its chunks. */
#ifndef JFRC_CLI_FOLDER_H
#define JFRC_CLI_FOLDER_H

#include <fts.h>

/* To be closed with fts_close(). */
FTS *open_folder(const char *path);

/* A file that is not hidden (FTS_F), a folder that cannot be read (FTS_DNR), or NULL at the end. */
FTSENT *next_in_folder(FTS *tree);

#endif
