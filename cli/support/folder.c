#include "support/folder.h"

#include <stdbool.h>

#include "support/buffer.h"

enum {
    MAX_FOLDER_DEPTH = 2, /* a repository's base folder holds one folder of chunks for each process */
};

/* Chunk files are named by their start times, and a clash gets a suffix such as "_1". */
static int compare_names(const FTSENT **a, const FTSENT **b)
{
    return strverscmp((*a)->fts_name, (*b)->fts_name);
}

FTS *open_folder(const char *path)
{
    return allocated(
        fts_open((char *[]){(char *)(uintptr_t)path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, compare_names));
}

FTSENT *next_in_folder(FTS *tree)
{
    FTSENT *entry;
    while ((entry = fts_read(tree))) {
        bool is_hidden = entry->fts_level > 0 && entry->fts_name[0] == '.';
        if (entry->fts_info == FTS_D && (is_hidden || entry->fts_level >= MAX_FOLDER_DEPTH))
            fts_set(tree, entry, FTS_SKIP);
        else if ((entry->fts_info == FTS_F && !is_hidden) || entry->fts_info == FTS_DNR)
            break;
    }
    return entry;
}
