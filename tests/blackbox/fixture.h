#ifndef JFRC_TESTS_BLACKBOX_FIXTURE_H
#define JFRC_TESTS_BLACKBOX_FIXTURE_H

#include "jfrcore_recover.h"
#include "tests/api/fixture.h"

#define RECOVERED "recovered.jfr"

struct outcome {
    enum jfrc_status status;
    int note_counts[JFRC_RECOVERY_LOSS + 1];
    char notes[2048];
};

/* Writes RECOVERED anew. */
struct outcome recover(const char *path);

/* `usual`, or for a long run what $JFRC_TEST_ROUNDS says. */
int rounds(int usual);

#endif
