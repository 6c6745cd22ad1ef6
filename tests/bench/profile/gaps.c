/* Reads the clock for some seconds, 20 calls deep, and prints what interruptions and other threads have cost.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    WINDOWS = 40
};

static int64_t read_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* A gap of over a millisecond is the machine's. */
__attribute__((noinline)) static int64_t lost_ns(int depth, int64_t span_ns)
{
    volatile int64_t lost = depth > 0 ? lost_ns(depth - 1, span_ns) : 0;
    for (int64_t last = read_ns(CLOCK_MONOTONIC), end = last + span_ns, now; depth == 0 && last < end;
         last = now) {
        now = read_ns(CLOCK_MONOTONIC);
        if (now - last > 1000 && now - last < 1000000)
            lost += now - last;
    }
    return lost;
}

static int64_t others_ns(void)
{
    return read_ns(CLOCK_PROCESS_CPUTIME_ID) - read_ns(CLOCK_THREAD_CPUTIME_ID);
}

static int by_size(const void *a, const void *b)
{
    return (int)(*(const int64_t *)a - *(const int64_t *)b);
}

/* Each window has the same samples, and the machine adds to some. So the lower quartile stands for all. */
int main(void)
{
    const int64_t window_ns = 50000000, span_ns = WINDOWS * window_ns;
    lost_ns(20, span_ns / 5);
    int64_t before = others_ns(), windows[WINDOWS];
    for (size_t i = 0; i < WINDOWS; i++)
        windows[i] = lost_ns(20, window_ns);
    qsort(windows, WINDOWS, sizeof windows[0], by_size);
    int64_t lost = windows[WINDOWS / 4] * WINDOWS;
    printf("interrupted %f\nothers %f\n", 100.0 * (double)lost / (double)span_ns,
           100.0 * (double)llabs(others_ns() - before) / (double)span_ns);
    return EXIT_SUCCESS;
}
