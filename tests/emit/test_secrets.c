#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "jfr/archive/secrets.h"

#define COUNT(array) (sizeof(array) / sizeof(array)[0])

static void check_text(const char *text, const char *expected)
{
    char *masked = jfrc_secrets_mask_value("OPTIONS", text);
    cr_expect_str_eq(masked, expected ? expected : text);
    free(masked);
}

/* A bar parts the arguments. */
static char *mask_arguments(const char *arguments)
{
    char *list = strdup(arguments);
    for (char *bar = list; (bar = strchr(bar, '|'));)
        *bar++ = '\0';
    char *masked = jfrc_secrets_mask_arguments(list, strlen(arguments) + 1);
    free(list);
    return masked;
}

Test(secrets, keys_that_look_like_secrets)
{
    const char *secret[] = {"PASSWORD",
                            "javax.net.ssl.keyStorePassword",
                            "AWS_SECRET_ACCESS_KEY",
                            "GH_TOKEN",
                            "apiKey",
                            "SSH_KEY_2",
                            "DB_PASS",
                            "MYSQL_PWD",
                            "basic.auth",
                            "sasl.jaas.config"};
    const char *plain[] = {"", "PATH", "javax.net.ssl.keyStore", "KEYBOARD", "author", "compiler.passes"};
    for (size_t i = 0; i < COUNT(secret); i++)
        cr_expect(jfrc_secrets_match(secret[i]), "%s", secret[i]);
    for (size_t i = 0; i < COUNT(plain); i++)
        cr_expect_not(jfrc_secrets_match(plain[i]), "%s", plain[i]);
}

Test(secrets, arguments_keep_all_but_the_values)
{
    const char *cases[][2] = {
        {"-Ddb.password=a b,c=d -e|-Dx=y", "-Ddb.password=*** -Dx=y"},
        {"-Dsecret/of:mine=a|-Dtoken=", "-Dsecret/of:mine=*** -Dtoken="},
        {"Main|--token=a|--key|b -c|file|-pass|-d|password=e,f=g",
         "Main --token=*** --key *** file -pass *** password=***"},
        {"--no-password|--token|a|b", "--no-password --token *** b"},
        {"-password|-token|a|b", "-password *** *** b"},
        {"-Duse.token|-Xmx1g|token|a", "-Duse.token -Xmx1g token a"},
        {"-javaagent:a.jar=user=u,password=a,b,port=1|-ea",
         "-javaagent:a.jar=user=u,password=***,port=1 -ea"},
        {"-agentlib:x=apikey=a;b=c", "-agentlib:x=apikey=***;b=c"},
        {"-Dchild=-Dtoken=a -Dx=y||z", "-Dchild=-Dtoken=*** -Dx=y  z"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        char *masked = mask_arguments(cases[i][0]);
        cr_expect_str_eq(masked, cases[i][1]);
        free(masked);
    }
}

Test(secrets, inside_text_a_value_runs_to_the_next_option_or_key)
{
    check_text("-Xmx1g -Dtoken=a,b=c d -Dx=y", "-Xmx1g -Dtoken=*** -Dx=y");
    check_text("Main --key a b --port 1", "Main --key *** --port 1");
    check_text("-Dtoken=\"a \\\" -b\" '-Dkey=c -d' -e", "-Dtoken=*** '-Dkey=*** -e");
    check_text("sh -c 'run --password a' -x", "sh -c 'run --password ***");
    check_text("jdbc:x://h/d?user=u&password=a&b==&ssl=true", "jdbc:x://h/d?user=u&password=***&ssl=true");
    check_text("Server=h; Pwd = a b; Port=1", "Server=h; Pwd = ***; Port=1");
    check_text("{\"secret\": \"a, b=c\", \"user\":\"u\"}", "{\"secret\": ***, \"user\":\"u\"}");
    check_text("Authorization: Bearer a", "Authorization: ***");
    check_text("https://KEY@host/1 nats://KEY:@h ssh://git@host/x",
               "https://***@host/1 nats://***:@h ssh://git@host/x");
    check_text("amqp://u:a@b@host:1/x y://host:2/a@b", "amqp://u:***@host:1/x y://host:2/a@b");
    check_text("/run/secrets:/opt/token.jar:key", NULL);
    check_text("", NULL);
}

Test(secrets, no_mix_of_separators_hides_a_key)
{
    const char *pieces[] = {" ",  "\"", "'", "\\",  ",",   ";", "=", ":",   "-",
                            "--", "-D", "x", "key", "://", "@", "/", "\xff"};
    const char *planted[] = {" -Dtoken=hush", ",password=hush", " --secret hush"};
    unsigned seed = 1;
    for (int round = 0; round < 30000; round++) {
        char text[128] = "";
        for (int i = rand_r(&seed) % 8; i > 0; i--)
            strncat(text, pieces[(size_t)rand_r(&seed) % COUNT(pieces)], 4);
        strncat(text, planted[(size_t)round % COUNT(planted)], 20);
        for (int i = rand_r(&seed) % 4; i > 0; i--)
            strncat(text, pieces[(size_t)rand_r(&seed) % COUNT(pieces)], 4);
        char *as_text = jfrc_secrets_mask_value("", text), *as_argument = mask_arguments(text);
        if (strstr(as_text, "hush") || strstr(as_argument, "hush"))
            cr_assert_fail("<%s> gave <%s> and <%s>", text, as_text, as_argument);
        free(as_text);
        free(as_argument);
    }
}

Test(secrets, the_option_replaces_extends_or_ends_the_patterns)
{
    const char *text = "-Dmy.PIN.code=1 -Did=2 -Didea=3 -Dtoken=4 -Durl=x://u:5@h";
    cr_assert(jfrc_secrets_choose("Pin:?d"));
    check_text(text, "-Dmy.PIN.code=*** -Did=*** -Didea=3 -Dtoken=4 -Durl=x://u:5@h");
    cr_assert(jfrc_secrets_choose("default:pin"));
    check_text(text, "-Dmy.PIN.code=*** -Did=2 -Didea=3 -Dtoken=*** -Durl=x://u:***@h");
    cr_assert(jfrc_secrets_choose("off"));
    check_text(text, NULL);
}

Test(secrets, a_wrong_option_changes_nothing, .init = cr_redirect_stderr)
{
    const char *wrong[] = {"a::b", "pin:", "off:pin", "true", "on", "a,b", "a|b"};
    for (size_t i = 0; i < COUNT(wrong); i++)
        cr_expect_not(jfrc_secrets_choose(wrong[i]), "%s", wrong[i]);
    cr_expect(jfrc_secrets_match("password"));
    char message[256] = "";
    cr_assert_not_null(fgets(message, sizeof message, cr_get_redirected_stderr()));
    cr_expect(strstr(message, "'secrets'") && strstr(message, "'a::b'"), "%s", message);
}
