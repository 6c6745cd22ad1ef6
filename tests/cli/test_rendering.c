/* The expected texts are what Java prints. */
#include <criterion/criterion.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "render/numbers.h"
#include "render/times.h"

static struct buffer out;

static void free_output(void)
{
    buffer_free(&out);
}

static void expect_output(const char *expected)
{
    cr_expect_str_eq(buffer_text(&out), expected, "%s, not %s", buffer_text(&out), expected);
    out.size = 0;
}

TestSuite(rendering, .fini = free_output);

Test(rendering, reals_have_the_fewest_digits)
{
    static const struct {
        double value;
        bool is_float;
        const char *text;
    } cases[] = {
        {-0.0, false, "-0.0"},
        {100, false, "100.0"},
        {0.001, false, "0.001"},
        {0.00099, false, "9.9E-4"},
        {9999999, false, "9999999.0"},
        {1e7, false, "1.0E7"},
        {0.1 + 0.2, false, "0.30000000000000004"},
        {2e23, false, "2.0E23"},
        {0x1p-44, false, "5.684341886080802E-14"},
        {DBL_TRUE_MIN, false, "4.9E-324"},
        {DBL_MAX, false, "1.7976931348623157E308"},
        {0.1F, true, "0.1"},
        {FLT_TRUE_MIN, true, "1.4E-45"},
        {FLT_MAX, true, "3.4028235E38"},
        {0x1p87, true, "1.5474251E26"},
        {-INFINITY, true, "-Infinity"},
        {NAN, false, "NaN"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        put_real(&out, cases[i].value, cases[i].is_float);
        expect_output(cases[i].text);
    }
}

/* The C library's nearest decimal, at the first precision that reads back. */
static long double fewest_digits(double value, bool is_float)
{
    char text[40];
    for (int precision = 0;; precision++) {
        snprintf(text, sizeof text, "%.*e", precision, value);
        if ((is_float ? strtof(text, NULL) : strtod(text, NULL)) == value)
            return strtold(text, NULL);
    }
}

Test(rendering, random_reals_agree_with_the_c_library)
{
    unsigned short seed[3] = {1, 2, 3};
    for (int i = 0; i < 20000; i++) {
        bool is_float = i % 2;
        double value = i % 3 ? ldexp(1 + erand48(seed) / 1.1, (int)(nrand48(seed) % 120) - 55)
                             : (double)(nrand48(seed) | 1) / 1000;
        value = is_float ? (float)value : value;
        out.size = 0;
        put_real(&out, value, is_float);
        if (strtold(buffer_text(&out), NULL) != fewest_digits(value, is_float))
            cr_assert_fail("%a gives %s", value, buffer_text(&out));
    }
}

Test(rendering, integers_agree_with_the_c_library)
{
    struct buffer out = {0};
    uint64_t power = 1;
    for (int digits = 1; digits <= 20; digits++, power *= 10) {
        const uint64_t values[] = {power - 1, power, power + 1, UINT64_MAX / power,
                                   12345678901234567890U % power};
        for (size_t i = 0; i < sizeof values / sizeof *values; i++) {
            char expected[64];
            snprintf(expected, sizeof expected, "%09" PRIu64 "%" PRId64, values[i], (int64_t)~values[i]);
            out.size = 0;
            put_unsigned(&out, values[i], 9);
            put_signed(&out, (int64_t)~values[i]);
            cr_expect_str_eq(buffer_text(&out), expected);
        }
    }
    buffer_free(&out);
}

Test(rendering, fixed_point_rounds_half_up)
{
    const double values[] = {0.125, 1.005, 99.995, 0.004, -1e-30, 1e20};
    for (size_t i = 0; i < sizeof values / sizeof *values; i++) {
        put_fixed(&out, values[i], 2);
        put_char(&out, ' ');
    }
    expect_output("0.13 1.01 100.00 0.00 -0.00 100000000000000000000.00 ");
}

Test(rendering, durations)
{
    static const struct {
        struct jfrc_time time;
        const char *iso;
        const char *readable;
    } cases[] = {
        {{0, 0}, "PT0S", "0 s"},
        {{0, 12}, "PT0.000000012S", "0.000012 ms"},
        {{0, 999500000}, "PT0.9995S", "1.00 s"},
        {{-1, 500000000}, "PT-0.5S", "-500 ms"},
        {{59, 960000000}, "PT59.96S", "1 m 0 s"},
        {{3600, 0}, "PT1H", "1 h 0 m"},
        {{-3662, 750000000}, "PT-1H-1M-1.25S", "-1 h 1 m"},
        {{91800, 0}, "PT25H30M", "1 d 2 h"},
        {{INT64_MIN, 0}, "PT-2562047788015215H-30M-8S", "N/A"},
        {{INT64_MAX, 999999999}, "PT2562047788015215H30M7.999999999S", "Forever"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        put_iso_duration(&out, cases[i].time);
        expect_output(cases[i].iso);
        put_readable_duration(&out, cases[i].time, false);
        expect_output(cases[i].readable);
    }
}

Test(rendering, instants)
{
    put_iso_instant(&out, (struct jfrc_time){0, 0}, 0);
    expect_output("1970-01-01T00:00Z");
    put_iso_instant(&out, (struct jfrc_time){0, 120000000}, -12600);
    expect_output("1969-12-31T20:30:00.120-03:30");
    put_iso_instant(&out, (struct jfrc_time){253402300800, 1}, 1);
    expect_output("+10000-01-01T00:00:01.000000001+00:00:01");
}
