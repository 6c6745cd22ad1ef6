#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <fnmatch.h>
#include <stdio.h>
#include <unistd.h>

#include "jfr/runtime/options.h"

static struct jfrc_options options;

static const struct jfrc_option *parse_and_find(const char *text, const char *key)
{
    jfrc_options_free(&options);
    cr_assert(jfrc_options_parse(text, 17, ~0U, &options), "%s", text);
    return jfrc_options_find(&options, key);
}

Test(options, numbers_have_units)
{
    cr_assert_eq(parse_and_find("maxsize=3M", "maxsize")->number, 3 << 20);
    cr_assert_eq(parse_and_find("maxsize=1000", "maxsize")->number, 1000);
    cr_assert_eq(parse_and_find("maxage=2m", "maxage")->number, 120000000000);
    cr_assert_eq(parse_and_find("maxage=5ms", "maxage")->number, 5000000);
    cr_assert_eq(parse_and_find("maxage=0", "maxage")->number, 0);
    cr_assert_eq(parse_and_find("globalbuffercount=4", "numglobalbuffers")->number, 4);
}

Test(options, flags_quotes_and_repeats)
{
    cr_assert_null(parse_and_find(NULL, "start"));
    cr_assert_eq(parse_and_find(",start,,", "start")->number, 1);
    cr_assert_eq(parse_and_find("disk,disk=FALSE", "disk")->number, 0);
    cr_assert_str_eq(parse_and_find("filename=\"a,b=c.jfr\",start", "filename")->text, "a,b=c.jfr");
    cr_assert_str_eq(parse_and_find("name=a=\"b\"", "name")->text, "a=\"b\"");
    cr_assert_eq(parse_and_find("+my.Event#enabled=true", "+my.Event#enabled")->use, JFRC_FOR_START);
}

Test(options, a_file_name_may_have_the_process_id_and_the_time)
{
    char pattern[64];
    sprintf(pattern, "5%%-%d-2[0-9][0-9][0-9]_??_??_??_??_??%%", (int)getpid());
    cr_assert_eq(fnmatch(pattern, parse_and_find("filename=first,filename=5%-%p-%t%", "filename")->text, 0),
                 0);
}

Test(options, a_refusal_names_the_option, .init = cr_redirect_stderr)
{
    static const char *const wrong[] = {
        "start,nonsense=1",     "filename", "maxage=5",          "maxsize=-1",
        "maxsize=99999999999g", "log=loud", "name=\"open,start", "flush-interval=1s"};
    for (size_t i = 0; i < sizeof wrong / sizeof wrong[0]; i++) {
        cr_assert_not(jfrc_options_parse(wrong[i], 11, ~0U, &options), "%s", wrong[i]);
        jfrc_options_free(&options);
    }
    cr_assert_stderr_eq_str(
        "[jfrcore][error] unknown option 'nonsense'\n"
        "[jfrcore][error] the option 'filename' needs a path, not ''\n"
        "[jfrcore][error] the option 'maxage' needs a time, such as 500ms, 30s, 10m, 2h or 1d, not '5'\n"
        "[jfrcore][error] the option 'maxsize' needs a size, such as 512k, 20m or 1g, not '-1'\n"
        "[jfrcore][error] the option 'maxsize' needs a size, such as 512k, 20m or 1g, not '99999999999g'\n"
        "[jfrcore][error] the option 'log' needs trace, debug, info, warning, error or off, not 'loud'\n"
        "[jfrcore][error] the quotes in the option 'name' must enclose its whole value\n"
        "[jfrcore][error] JDK 11 does not have the option 'flush-interval'\n");
}
