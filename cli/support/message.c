#include "support/message.h"

#include <math.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "support/escape.h"
#include "support/output.h"

enum {
    FIRST_DRAW_MS = 500,
    REDRAW_MS = 100,
    BAR_COLUMNS = 30,
};

static struct {
    bool is_enabled;
    atomic_bool is_drawn; /* any thread may die, and clears the bar first */
    uint64_t total_bytes;
    double step_start_bytes;
    double step_end_bytes;
    int64_t next_draw_ms;
} bar;

/* Signal-safe. There is nowhere to report a failure. */
static void write_error(const char *text)
{
    ssize_t ignored = write(STDERR_FILENO, text, strlen(text));
    (void)ignored;
}

static void clear_bar(void)
{
    if (atomic_exchange(&bar.is_drawn, false))
        write_error("\r\033[K");
}

__attribute__((format(printf, 1, 0))) static void write_message(const char *format, va_list arguments)
{
    char text[8192];
    vsnprintf(text, sizeof text, format, arguments);
    struct buffer line = {0};
    put(&line, "jfrc: ");
    put_name(&line, text);
    put_char(&line, '\n');
    clear_bar();
    write_error(buffer_text(&line));
    buffer_free(&line);
}

void message(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_message(format, arguments);
    va_end(arguments);
}

/* Other threads may be at work, so exit handlers must not run. */
static _Noreturn void leave(void)
{
    output_abandon();
    _exit(STATUS_FAILED);
}

void die(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_message(format, arguments);
    va_end(arguments);
    leave();
}

void die_with(const char *text)
{
    clear_bar();
    write_error("jfrc: ");
    write_error(text);
    write_error("\n");
    leave();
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
    atomic_store(&bar.is_drawn, true);
    write_error(buffer_text(&line));
    buffer_free(&line);
}

void progress_stop(void)
{
    clear_bar();
    bar.is_enabled = false;
}
