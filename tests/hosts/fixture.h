/* The tests of this folder play a host in a child, and look at what it has left. */
#ifndef JFRC_TESTS_HOSTS_FIXTURE_H
#define JFRC_TESTS_HOSTS_FIXTURE_H

#include <stdlib.h>
#include <unistd.h>

#include "tests/api/fixture.h"

JFRC_EVENT(text, "test.Text", NULL, NULL, NULL, (string, value, NULL))

/* In a host, where Criterion's assertions do not reach. */
#define REQUIRE(condition) ((condition) ? (void)0 : _exit(1 + __LINE__ % 250))

/* Runs `host` and then exit(0). It and its daemons must end well. Returns what they wrote to standard error.
 */
const char *run_host(void (*host)(void));

/* On disk, in the folder `chunks`, unless the options say otherwise. */
void start(struct jfrc_recording_opts opts);

size_t count_threads(void);

#endif
