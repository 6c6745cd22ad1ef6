// What jfrcore.h has for C++. It is also built with JFRC_NO_EVENTS, and without the library.
#include <jfrcore.h>
#include <unistd.h>

#include <cstdio>
#include <string>
#include <string_view>

JFRC_EVENT(query, "test.Query", "Query", nullptr, nullptr, (string_view, sql, "SQL"), (int64, rows, "Rows"))
JFRC_EVENT(pause_for, "test.Pause", "Pause", nullptr, nullptr)

static int worked_out;

static void run(std::string_view sql)
{
    int64_t rows = 0;
    JFRC_SCOPE(event, query, sql, (worked_out++, rows));
    rows = 7;
    if (sql == "dismissed")
        event.dismiss();
    if (sql == "thrown")
        throw rows;
}

int main()
{
    run("before");
#ifndef JFRC_NO_EVENTS
    jfrc_start_file("a.jfr");
#endif
    run(std::string_view("select all", 6));
    run("dismissed");
    try {
        run("thrown");
    } catch (int64_t) {
        query_commit(std::string("string"), 1);
    }
    query_commit(std::string_view(), 2);
    query_commit(static_cast<const char *>(nullptr), 3);
    {
        JFRC_SCOPE(outer, pause_for);
        uint64_t start = pause_for_begin();
        usleep(1000);
        uint64_t end = jfrc_ticks();
        usleep(50000);
        pause_for_end_at(start, end);
        pause_for_end_at(end, start);
    }
    printf("%d\n", worked_out);
}
