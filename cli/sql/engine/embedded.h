/* The SQL, lists and pages of cli/sql/ that the build puts into the program. */
#ifndef JFRC_CLI_SQL_EMBEDDED_H
#define JFRC_CLI_SQL_EMBEDDED_H

struct embedded {
    const char *path; /* such as "views/gc.sql" */
    const char *text;
};

/* By path. The last has a NULL path. */
extern const struct embedded embedded_files[];

/* NULL if there is none. */
const char *embedded_text(const char *path);

#endif
