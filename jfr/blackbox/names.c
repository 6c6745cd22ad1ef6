#include "jfr/blackbox/names.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "os/macros.h"
#include "os/time.h"

#define PREFIX "jfrcore-"
#define DIGITS "0123456789"

enum {
    CHANCE_LETTERS = 6,
    LONGEST_ENDING = 96, /* with a repository and a chunk in it */
};

bool jfrc_name_box(char path[PATH_MAX], const char *directory)
{
    uint64_t chance = XXH3_64bits(&(uint64_t){jfrc_read_clock_ns(CLOCK_REALTIME)}, sizeof(uint64_t));
    char letters[CHANCE_LETTERS + 1] = "";
    for (size_t i = 0; i < CHANCE_LETTERS; i++, chance /= 26)
        letters[i] = (char)('a' + chance % 26);
    errno = ENAMETOOLONG;
    return snprintf(path, PATH_MAX, "%s/" PREFIX "%d-%s" JFRC_BOX_SUFFIX, directory, (int)getpid(), letters) <
           PATH_MAX - LONGEST_ENDING;
}

/* What follows the stem, or NULL if it has none. */
static const char *ending_of(const char *name)
{
    if (strncmp(name, PREFIX, strlen(PREFIX)) != 0)
        return NULL;
    const char *pid = name + strlen(PREFIX), *dash = pid + strspn(pid, DIGITS);
    return dash > pid && *dash == '-' && strcspn(dash + 1, ".") == CHANCE_LETTERS ? dash + 1 + CHANCE_LETTERS
                                                                                  : NULL;
}

bool jfrc_is_our_name(const char *name, const char *suffix)
{
    const char *ending = ending_of(name);
    if (ending && strcmp(suffix, JFRC_PACKED_SUFFIX) == 0 &&
        strncmp(ending, JFRC_WINDOW_INFIX, strlen(JFRC_WINDOW_INFIX)) == 0)
        ending += strlen(JFRC_WINDOW_INFIX) + strspn(ending + strlen(JFRC_WINDOW_INFIX), DIGITS);
    return ending && strcmp(ending, suffix) == 0;
}

const char *jfrc_sibling(char out[PATH_MAX], const char *path, const char *suffix)
{
    static const char *const endings[] = {JFRC_BOX_SUFFIX, JFRC_PACKED_SUFFIX, JFRC_NOTE_SUFFIX,
                                          JFRC_PART_SUFFIX};
    size_t length = strlen(path);
    for (size_t i = 0; i < JFRC_COUNT(endings); i++)
        length -= jfrc_has_suffix(path, endings[i]) ? strlen(endings[i]) : 0;
    out[0] = '\0';
    if (length + strlen(suffix) < PATH_MAX)
        memcpy(mempcpy(out, path, length), suffix, strlen(suffix) + 1);
    return out;
}

bool jfrc_has_suffix(const char *name, const char *suffix)
{
    size_t length = strlen(name), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(name + length - suffix_length, suffix) == 0;
}

bool jfrc_is_repository_name(const char *name)
{
    size_t length = strspn(name, DIGITS "_");
    return jfrc_is_our_name(name, "") || (length > strlen("2026_01_31_09_15_00") && !name[length]);
}
