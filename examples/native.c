/* A plain C program that records events of its own: native FILE.jfr */
#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <jfrcore.h>

/* clang-format off */
JFRC_EVENT(request, "example.Request", "Request", "Example/Server", "A request was served",
           (string, path, "Path"), (int32, status, "Status"), (bytes, size, "Response Size"))
JFRC_EVENT(cache_miss, "example.CacheMiss", "Cache Miss", "Example/Server", NULL, (string, key, "Key"))
JFRC_EVENT(load, "example.Load", "Load", "Example", "How busy the server is", (fraction, busy, "Busy"))
/* clang-format on */

static void serve(const char *path, int status, size_t size)
{
    uint64_t start = request_begin();
    if (status == 404)
        cache_miss_commit(path);
    nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
    request_end(start, path, status, size);
}

static void report_load(void *context)
{
    load_commit(*(const double *)context);
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "usage: %s FILE.jfr\n", argv[0]);
        return EXIT_FAILURE;
    }
    static double busy = 0.25;
    jfrc_event_set_stack_trace(request_type(), true);
    jfrc_event_set_periodic(load_type(), 25, report_load, &busy);
    if (jfrc_start_file(argv[1]) != JFRC_OK)
        return EXIT_FAILURE;

    serve("/index.html", 200, 5120);
    serve("/logo.png", 200, 48213);
    serve("/missing", 404, 0);

    return jfrc_stop() == JFRC_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
