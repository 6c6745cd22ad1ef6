/* Runs the fuzz target on seeded mutations of some selections; with a folder, saves those there. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "selection_target.h"

static const char *const seeds[] = {
    "a2001-09-09T01:46:39.5Z\nb2001-09-09 09:46:41+05:45",
    "a-1h30m\nb14:05:00.250 (2026-03-01)\ncma?n\nc#1",
    "dValues[duration>=25ns,tiny!=0x10,wide<80%,flag=true],*Sample\ngtest.Values.texts",
    "d*[stackTrace=*Lambda.run,eventThread.group.parent.name='out*']\ngeventThread.group",
    "h*[texts=\"\xc3\xa9\",startTime>2001-01-01T00:00Z,object.referrer.object.type.name!=byte[]]\ngthread",
    "fweb.Request[size>1.5kB]\nd*[letter!=?,narrow=1.5],jdk.*",
};

enum {
    SEED_COUNT = sizeof seeds / sizeof *seeds,
    ROUNDS = 20000,
};

static int save(const char *folder)
{
    for (int i = 0; i < SEED_COUNT; i++) {
        char path[4096];
        snprintf(path, sizeof path, "%s/seed-%d", folder, i);
        FILE *file = fopen(path, "w");
        bool is_written = file && fputs(seeds[i], file) >= 0;
        if (!file || fclose(file) != 0 || !is_written) {
            perror(path);
            return EXIT_FAILURE;
        }
    }
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    static const char marks[] = "[]=!<>,.'\"*?\\ \n-+:09e%\xff";
    if (argc > 1)
        return save(argv[1]);
    unsigned seed = 1;
    for (int round = 0; round < ROUNDS; round++) {
        char text[256];
        size_t size = (size_t)snprintf(text, sizeof text, "%s", seeds[round % SEED_COUNT]);
        for (int changes = round % 5; changes > 0; changes--) {
            size_t at = (size_t)rand_r(&seed) % size;
            if (rand_r(&seed) % 3)
                text[at] = marks[(size_t)rand_r(&seed) % (sizeof marks - 1)];
            else
                memmove(text + at, text + at + 1, size-- - at);
        }
        LLVMFuzzerTestOneInput((const uint8_t *)text, size);
    }
    printf("%llu mutants were refused, and the others selected %llu events\n",
           (unsigned long long)refused_count, (unsigned long long)selected_count);
    return refused_count > ROUNDS / 10 && selected_count > ROUNDS ? EXIT_SUCCESS : EXIT_FAILURE;
}
