/*
 * service LIFE KEY=VALUE...: a program that calls jfrc_start(), with the keys blackbox, blackboxsize,
 * trigger, triggerwindow (in bytes and milliseconds), repository and disk. It answers each line of its input
 * with one:
 *
 *     work COUNT MS   commits that many test.Request, each of which lasts that long
 *     flood COUNT     likewise without a pause, and with a kilobyte of text that does not compress
 *     serve           answers, and works for good. The file "ledger" has the count of what is committed
 *     fault, abort, daemon
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include "jfrcore.h"

JFRC_EVENT(request, "test.Request", NULL, NULL, NULL, (int32, life, NULL), (int32, number, NULL),
           (int64, endMicros, NULL), (string, text, NULL))

static int life, count;

static int64_t now_micros(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* One that a busy machine has held up is begun again, so that only the planted ones are slow. */
static void serve_one(long micros, const char *text)
{
    uint64_t start;
    int64_t began, ended;
    do {
        began = now_micros();
        start = request_begin();
        if (micros)
            usleep((useconds_t)micros);
        ended = now_micros();
    } while (ended - began > micros + 200000);
    request_end(start, life, count++, ended, text);
}

static const char *noise(size_t length)
{
    static char text[1001];
    static unsigned seed = 1;
    for (size_t i = 0; i < length; i++)
        text[i] = (char)('!' + rand_r(&seed) % 90);
    text[length] = '\0';
    return text;
}

static void serve(void)
{
    _Atomic int64_t *ledger = mmap(NULL, 8, PROT_READ | PROT_WRITE, MAP_SHARED, open("ledger", O_RDWR), 0);
    for (puts("ok");; *ledger = count)
        serve_one(count % 64 ? 0 : 500, noise(100));
}

static const char *value_of(char **argv, const char *key)
{
    for (; *argv; argv++) {
        if (strncmp(*argv, key, strlen(key)) == 0)
            return *argv + strlen(key);
    }
    return NULL;
}

static uint64_t number_of(char **argv, const char *key)
{
    return value_of(argv, key) ? strtoull(value_of(argv, key), NULL, 10) : 0;
}

int main(int argc, char **argv)
{
    struct jfrc_recording_opts opts = {.struct_size = sizeof opts,
                                       .repository = value_of(argv, "repository="),
                                       .in_memory = value_of(argv, "disk=false") != NULL,
                                       .overflow_blocks = true,
                                       .blackbox = value_of(argv, "blackbox="),
                                       .blackbox_size_bytes = number_of(argv, "blackboxsize="),
                                       .triggers = value_of(argv, "trigger="),
                                       .trigger_window_ms = number_of(argv, "triggerwindow=")};
    if (argc < 2 || jfrc_start(&opts) != JFRC_OK)
        return EXIT_FAILURE;
    life = (int)strtol(argv[1], NULL, 10);
    char name[16], line[64];
    sprintf(name, "life-%d", life);
    prctl(PR_SET_NAME, name);
    for (setlinebuf(stdout); fgets(line, sizeof line, stdin); printf("ok %d\n", (int)getpid())) {
        char *rest = line + strcspn(line, " ");
        long times = strtol(rest, &rest, 10), millis = strtol(rest, NULL, 10);
        bool floods = strncmp(line, "flood", 5) == 0;
        for (long i = 0; i < times; i++) {
            serve_one(1000 * millis, floods ? noise(1000) : name);
            if (floods && i % 64 == 0) /* so that rotation keeps up, even on a busy machine */
                usleep(1000);
        }
        if (strcmp(line, "serve\n") == 0)
            serve();
        if (strcmp(line, "fault\n") == 0)
            *(volatile int *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 0;
        if (strcmp(line, "abort\n") == 0 || (strcmp(line, "daemon\n") == 0 && daemon(1, 1) != 0))
            abort();
    }
    return EXIT_SUCCESS;
}
