#include "support/message.h"

#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "support/escape.h"

enum {
    FIRST_DRAW_MS = 500,
    REDRAW_MS = 100,
    BAR_COLUMNS = 30,
};

static struct {
    bool is_enabled;
    uint64_t total_bytes;
    double step_start_bytes;
    double step_end_bytes;
    int64_t next_draw_ms;
} bar;

__attribute__((format(printf, 1, 0))) static void write_message(const char *format, va_list arguments)
{
    char text[8192];
    vsnprintf(text, sizeof text, format, arguments);
    struct buffer line = {0};
    put(&line, "jfrc: ");
    put_name(&line, text);
    put_char(&line, '\n');
    write_lasting(buffer_text(&line));
    buffer_free(&line);
}

void message(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_message(format, arguments);
    va_end(arguments);
}

void die(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_message(format, arguments);
    va_end(arguments);
    die_quietly();
}

static int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

void progress_start(uint64_t total_bytes)
{
    bar.is_enabled = isatty(STDERR_FILENO);
    bar.total_bytes = total_bytes;
    bar.step_end_bytes = 0;
    bar.next_draw_ms = now_ms() + FIRST_DRAW_MS;
}

void progress_begin_step(uint64_t end_bytes)
{
    bar.step_start_bytes = bar.step_end_bytes;
    bar.step_end_bytes = fmax(bar.step_end_bytes, (double)end_bytes);
}

void progress_update(double share)
{
    if (!bar.is_enabled || now_ms() < bar.next_draw_ms)
        return;
    bar.next_draw_ms = now_ms() + REDRAW_MS;
    double done_bytes =
        bar.step_start_bytes + (bar.step_end_bytes - bar.step_start_bytes) * fmin(fmax(share, 0), 1);
    struct buffer line = {0};
    put_char(&line, '\r');
    if (bar.total_bytes) {
        double done = fmin(done_bytes / (double)bar.total_bytes, 1);
        size_t filled = (size_t)(done * BAR_COLUMNS);
        put_char(&line, '[');
        put_repeated(&line, '#', filled);
        put_repeated(&line, '.', BAR_COLUMNS - filled);
        put_format(&line, "] %3d%%  ", (int)(done * 100));
    }
    put_format(&line, "%.0f MB read\033[K", done_bytes / 1e6);
    write_passing(buffer_text(&line));
    buffer_free(&line);
}

void progress_stop(void)
{
    write_lasting("");
    bar.is_enabled = false;
}
