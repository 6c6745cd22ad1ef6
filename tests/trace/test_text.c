#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "jfr/format/utf8.h"
#include "jni/trace/text.h"

Test(text, escapes_what_a_terminal_would_obey)
{
    struct jfrc_trace_text text;
    jfrc_trace_text_clear(&text);
    jfrc_trace_put_quoted(&text, "a\"\\\n\x1b\xc2\x9b\xff\xc0\x80\xc3\xa9\xed\xa0\xbd\xed\xb8\x80");
    cr_assert_str_eq(text.data, "\"a\\\"\\\\\\x0a\\x1b\\xc2\\x9b\\xff\\x00\xc3\xa9\xf0\x9f\x98\x80\"");
}

Test(text, stays_bounded_and_valid_for_any_bytes)
{
    static const char *const pieces[] = {"a",    "\n",   "\xc3\xa9",    "\xe2\x82\xac",
                                         "\x80", "\xf0", "\xed\xa0\xbd"};
    unsigned seed = 1;
    for (int round = 0; round < 200; round++) {
        struct jfrc_trace_text text;
        jfrc_trace_text_clear(&text);
        while (!text.is_full) {
            char foreign[1024] = "", *end = foreign;
            for (int count = rand_r(&seed) % 300; count > 0; count--)
                end = stpcpy(end, pieces[rand_r(&seed) % 7]);
            jfrc_trace_put_quoted(&text, foreign);
        }
        char brief[64];
        jfrc_trace_text_abridge(&text, brief, sizeof brief);
        cr_assert(text.length == strlen(text.data) && text.length < sizeof text.data);
        cr_assert(jfrc_utf8_is_valid(text.data, text.length) && !strchr(text.data, '\n'));
        cr_assert(jfrc_utf8_is_valid(brief, strlen(brief)) && strlen(brief) > 55);
        cr_assert_str_eq(text.data + text.length - 3, "...");
    }
}
