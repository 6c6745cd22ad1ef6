#ifndef JFRC_TESTS_FILE_LIMIT_H
#define JFRC_TESTS_FILE_LIMIT_H

#include <criterion/criterion.h>
#include <sys/resource.h>

/* Makes writes fail as on a full disk, also half-way. */
static inline void limit_files(rlim_t bytes)
{
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    limit.rlim_cur = bytes < limit.rlim_max ? bytes : limit.rlim_max;
    cr_assert_eq(setrlimit(RLIMIT_FSIZE, &limit), 0);
}

#endif
