#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "jfr/format/header.h"
#include "jfr/format/text.h"

static struct jfrc_bytes bytes;

static void free_bytes(void)
{
    jfrc_bytes_free(&bytes);
}

static struct jfrc_cursor cursor_over(const void *data, size_t size)
{
    return (struct jfrc_cursor){.at = data, .end = (const uint8_t *)data + size};
}

#define EXPECT_BYTES(literal) \
    cr_expect(bytes.size == sizeof(literal) - 1 && memcmp(bytes.data, literal, bytes.size) == 0)

TestSuite(bytes, .fini = free_bytes);
TestSuite(cursor, .fini = free_bytes);
TestSuite(text, .fini = free_bytes);

Test(bytes, a_varint_has_seven_bits_a_byte_and_eight_in_the_ninth)
{
    jfrc_bytes_put_varint(&bytes, 127);
    jfrc_bytes_put_varint(&bytes, 300);
    jfrc_bytes_put_varint(&bytes, UINT64_MAX);
    jfrc_padded_put(jfrc_bytes_extend(&bytes, JFRC_PADDED_BYTES), 5);
    jfrc_bytes_put_big_endian(&bytes, 0x010203, 2);
    EXPECT_BYTES("\x7f\xac\x02\xff\xff\xff\xff\xff\xff\xff\xff\xff\x85\x80\x80\x00\x02\x03");
}

Test(bytes, strings_get_their_tags)
{
    jfrc_bytes_put_utf8(&bytes, NULL, 0);
    jfrc_bytes_put_utf8(&bytes, "", 0);
    jfrc_bytes_put_utf8(&bytes, "hi", 2);
    jfrc_bytes_put_utf16(&bytes, (uint16_t[]){'h', 0xffff}, 2);
    EXPECT_BYTES("\x00\x01\x03\x02hi\x04\x02h\xff\xff\x03");
}

Test(bytes, a_failure_is_sticky_until_it_is_cleared)
{
    cr_expect_null(jfrc_bytes_extend(&bytes, SIZE_MAX / 2));
    jfrc_bytes_put_byte(&bytes, 1);
    cr_expect(bytes.failed && bytes.size == 0);
    jfrc_bytes_clear(&bytes);
    jfrc_bytes_put_byte(&bytes, 2);
    EXPECT_BYTES("\x02");
}

Test(header, fields_are_big_endian_at_their_offsets)
{
    struct jfrc_header header = {2, 1, 0x0102, 3, 4, 5, 6, 7, 8, .state = 9, .flags = 10};
    uint8_t expected[JFRC_HEADER_BYTES] = {
        'F', 'L',      'R',      0,        0,        2,        0,        1, [14] = 1,
        2,   [23] = 3, [31] = 4, [39] = 5, [47] = 6, [55] = 7, [63] = 8, 9, [67] = 10};
    uint8_t encoded[JFRC_HEADER_BYTES];
    jfrc_header_encode(&header, encoded);
    cr_expect_arr_eq(encoded, expected, sizeof expected);

    struct jfrc_header decoded;
    cr_assert(jfrc_header_decode(expected, &decoded));
    jfrc_header_encode(&decoded, encoded);
    cr_expect_arr_eq(encoded, expected, sizeof expected);
    expected[3] = 1;
    cr_expect_not(jfrc_header_decode(expected, &decoded));
}

Test(cursor, reading_and_skipping_agree_with_writing)
{
    enum {
        COUNT = 60,
    };
    unsigned seed = 1;
    int wrong = 0;
    for (int round = 0; round < 500; round++) {
        uint64_t values[COUNT];
        size_t ends[COUNT];
        jfrc_bytes_clear(&bytes);
        for (size_t i = 0; i < COUNT; i++) {
            uint64_t bits = (uint64_t)rand_r(&seed) * 0x9e3779b97f4a7c15U;
            values[i] =
                bits >> (rand_r(&seed) % (1 + round % 10) ? 50 + rand_r(&seed) % 14 : rand_r(&seed) % 20);
            jfrc_bytes_put_varint(&bytes, values[i]);
            ends[i] = bytes.size;
        }
        struct jfrc_cursor reading = cursor_over(bytes.data, bytes.size);
        for (size_t i = 0; i < COUNT; i++) {
            struct jfrc_cursor skipping = cursor_over(bytes.data, bytes.size);
            jfrc_cursor_skip_varints(&skipping, i + 1);
            wrong += jfrc_cursor_varint(&reading) != values[i] || skipping.failed ||
                     skipping.at != bytes.data + ends[i];
        }
        struct jfrc_cursor too_far = cursor_over(bytes.data, bytes.size);
        jfrc_cursor_skip_varints(&too_far, COUNT + 1 + (size_t)round);
        wrong += !too_far.failed;
    }
    cr_expect_eq(wrong, 0);
}

Test(cursor, a_failure_is_sticky)
{
    struct jfrc_cursor cursor = cursor_over("\x05\x01\x02", 3);
    cr_expect_eq(jfrc_cursor_count(&cursor), 0);
    cr_expect(cursor.failed);
    cr_expect_eq(jfrc_cursor_byte(&cursor), 0);
    cr_expect_null(jfrc_cursor_take(&cursor, 0));

    cursor = cursor_over("\x81\x81", 2);
    cr_expect(jfrc_cursor_varint(&cursor) == 0 && cursor.failed);
}

Test(cursor, strings_of_every_encoding_are_skipped)
{
    static const char strings[] = "\x00\x01\x02\x2a\x03\x02hi\x04\x02h\xff\x01\x05\x01\xe9\x06";
    struct jfrc_cursor cursor = cursor_over(strings, sizeof strings - 1);
    for (int i = 0; i < 6; i++)
        cr_expect_eq(jfrc_cursor_skip_string(&cursor), i == 2 ? 42 : 0);
    cr_expect(!cursor.failed && jfrc_cursor_left(&cursor) == 1);
    jfrc_cursor_skip_string(&cursor);
    cr_expect(cursor.failed);
}

#define BAD "\xef\xbf\xbd"

Test(text, is_decoded_as_java_does)
{
    static const char *const cases[][2] = {
        {"\x03\x04\xf0\x9f\x98\x80", "\xf0\x9f\x98\x80"},
        {"\x03\x02\xc0\x80", BAD BAD},
        {"\x03\x06\xed\xa0\xbd\xed\xb8\x80", BAD BAD},
        {"\x03\x03\xe4\xb8x", BAD "x"},
        {"\x03\x03\xe0\x80\x80", BAD BAD BAD},
        {"\x03\x02\xf4\x90", BAD BAD},
        {"\x04\x02\xbd\xb0\x03\x80\xbc\x03", "\xf0\x9f\x98\x80"},
        {"\x04\x02\xbd\xb0\x03x", "\xed\xa0\xbdx"},
        {"\x04\x02hi", "hi"},
        {"\x05\x02\xff\x80", "\xc3\xbf\xc2\x80"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct jfrc_cursor cursor = cursor_over(cases[i][0], strlen(cases[i][0]));
        size_t length;
        const char *text = jfrc_text_decode(&cursor, jfrc_cursor_byte(&cursor), &bytes, &length);
        cr_expect(text && length == strlen(cases[i][1]) && memcmp(text, cases[i][1], length) == 0, "case %zu",
                  i);
        cr_expect_eq(jfrc_cursor_left(&cursor), 0);
    }
}
