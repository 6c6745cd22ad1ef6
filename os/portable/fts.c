/* musl has no fts. This is as much as jfrc uses: one root, FTS_LOGICAL | FTS_NOCHDIR, and each folder once.
 */
#include <dirent.h>
#include <errno.h>
#include <fts.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "os/macros.h"

/* The entries form one list, in the order of the walk, and last until the end. */
static FTSENT *make_entry(FTSENT *parent, const char *name)
{
    size_t length = strlen(name);
    FTSENT *entry = calloc(1, sizeof *entry + length);
    const char *above = parent ? parent->fts_path : "";
    const char *slash = !parent || above[strlen(above) - 1] == '/' ? "" : "/";
    if (!entry || !(entry->fts_statp = calloc(1, sizeof(struct stat))) ||
        asprintf(&entry->fts_path, "%s%s%s", above, slash, name) < 0)
        abort();
    memcpy((char *)entry + offsetof(FTSENT, fts_name), name, length);
    entry->fts_parent = parent;
    entry->fts_level = (short)(parent ? parent->fts_level + 1 : FTS_ROOTLEVEL);
    struct stat *status = entry->fts_statp;
    entry->fts_errno = stat(entry->fts_path, status) == 0 ? 0 : errno;
    entry->fts_info = entry->fts_errno           ? FTS_NS
                      : S_ISDIR(status->st_mode) ? FTS_D
                      : S_ISREG(status->st_mode) ? FTS_F
                                                 : FTS_DEFAULT;
    for (; parent && entry->fts_info == FTS_D; parent = parent->fts_parent) {
        if (parent->fts_statp->st_dev == status->st_dev && parent->fts_statp->st_ino == status->st_ino)
            entry->fts_info = FTS_DC;
    }
    return entry;
}

FTS *fts_open(char *const *paths, int options JFRC_UNUSED, int (*compare)(const FTSENT **, const FTSENT **))
{
    FTS *tree = calloc(1, sizeof *tree);
    if (tree) {
        tree->fts_compar = (int (*)(const void *, const void *))compare;
        tree->fts_child = make_entry(NULL, paths[0]);
    }
    return tree;
}

static bool add_children(FTS *tree, FTSENT *folder)
{
    struct dirent **names;
    int count = scandir(folder->fts_path, &names, NULL, NULL);
    if (count < 0)
        return false;
    FTSENT **children = calloc((size_t)count + 1, sizeof(FTSENT *));
    if (!children)
        abort();
    size_t kept = 0;
    for (int i = 0; i < count; i++) {
        if (strcmp(names[i]->d_name, ".") != 0 && strcmp(names[i]->d_name, "..") != 0)
            children[kept++] = make_entry(folder, names[i]->d_name);
        free(names[i]);
    }
    if (tree->fts_compar)
        qsort(children, kept, sizeof(FTSENT *), tree->fts_compar);
    while (kept-- > 0) {
        children[kept]->fts_link = folder->fts_link;
        folder->fts_link = children[kept];
    }
    free(children);
    free(names);
    return true;
}

FTSENT *fts_read(FTS *tree)
{
    FTSENT *last = tree->fts_cur;
    if (last && last->fts_info == FTS_D && last->fts_instr != FTS_SKIP && !add_children(tree, last)) {
        last->fts_errno = errno;
        last->fts_info = FTS_DNR;
        return last;
    }
    return tree->fts_cur = last ? last->fts_link : tree->fts_child;
}

int fts_set(FTS *tree JFRC_UNUSED, FTSENT *entry, int instruction)
{
    entry->fts_instr = (unsigned short)instruction;
    return 0;
}

int fts_close(FTS *tree)
{
    for (FTSENT *entry = tree->fts_child, *next; entry; entry = next) {
        next = entry->fts_link;
        free(entry->fts_path);
        free(entry->fts_statp);
        free(entry);
    }
    free(tree);
    return 0;
}
