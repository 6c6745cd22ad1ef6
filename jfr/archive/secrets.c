#include "jfr/archive/secrets.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "jfr/format/bytes.h"
#include "os/log.h"

#define MASK "***"
#define SPACES " \t\r\n"
#define QUOTES "\"'"
#define WILDCARDS "*?["

/* A list of patterns: each is in lower case and ends with a NUL, and an empty one ends the list. */
static const char default_patterns[] = "password\0passwd\0passphrase\0pwd\0secret\0token\0credential\0"
                                       "authorization\0cookie\0jaas.config\0apikey\0accesskey\0privatekey\0"
                                       "*key\0*keys\0*key[._-]*\0*pass\0*pass[._-]*\0*auth\0";

/* A list that is replaced is not freed, for another thread may be reading it. */
static const char *_Atomic patterns = default_patterns;

static bool is_one_of(char c, const char *set)
{
    return c && strchr(set, c);
}

/* These two do not ask the locale, which is the application's. */
static bool is_in_key(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || (c & 0x80) ||
           c == '_' || c == '.' || c == '-' || c == '[' || c == ']';
}

static char *lower_copy(const char *text, size_t length)
{
    char *copy = strndup(text, length);
    for (char *at = copy; at && *at; at++)
        *at = (char)(*at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at);
    return copy;
}

/* The switches of other options would pass for patterns, and so end the masking unnoticed. */
static bool is_pattern(const char *word)
{
    static const char *const switches[] = {"", "on", "off", "true", "false", "none", "all"};
    for (size_t i = 0; i < sizeof switches / sizeof switches[0]; i++) {
        if (strcmp(word, switches[i]) == 0)
            return false;
    }
    while (is_in_key(*word) || is_one_of(*word, WILDCARDS "!"))
        word++;
    return !*word;
}

bool jfrc_secrets_choose(const char *option)
{
    struct jfrc_bytes list = {0};
    char *words = lower_copy(option, strlen(option));
    bool is_valid = true;
    for (char *rest = words && strcmp(words, "off") != 0 ? words : NULL; rest && is_valid;) {
        const char *word = strsep(&rest, ":");
        is_valid = is_pattern(word);
        if (strcmp(word, "default") == 0)
            jfrc_bytes_put(&list, default_patterns, sizeof default_patterns - 1);
        else
            jfrc_bytes_put(&list, word, strlen(word) + 1);
    }
    jfrc_bytes_put_byte(&list, 0);
    bool is_chosen = is_valid && words && !list.failed;
    free(words);
    if (is_chosen) {
        patterns = (const char *)list.data;
        return true;
    }
    jfrc_bytes_free(&list);
    if (is_valid)
        jfrc_log(JFRC_LOG_ERROR, "out of memory for the option 'secrets'");
    else
        jfrc_log(JFRC_LOG_ERROR,
                 "the option 'secrets' needs off, or patterns with colons between, such as default:pin:*.id, "
                 "not '%s'",
                 option);
    return false;
}

/* When in doubt, as when out of memory, it is a secret. */
static bool matches(const char *key, size_t length)
{
    char *lower = lower_copy(key, length);
    const char *pattern = patterns;
    while (
        lower && *pattern &&
        (strpbrk(pattern, WILDCARDS) ? fnmatch(pattern, lower, 0) == FNM_NOMATCH : !strstr(lower, pattern)))
        pattern += strlen(pattern) + 1;
    free(lower);
    return *pattern;
}

bool jfrc_secrets_match(const char *key)
{
    return *key && matches(key, strlen(key));
}

const char *jfrc_secrets_key_of_variable(const char *name)
{
    return strcmp(name, "PWD") == 0 || strcmp(name, "OLDPWD") == 0 ? "" : name;
}

/* Whether it matches, for a key that may be written as an option. */
static bool names_secret(const char *key, size_t length)
{
    size_t prefix = strncmp(key, "-D", 2) == 0 ? 2 : strspn(key, "-");
    return length > prefix && (matches(key + prefix, length - prefix) ||
                               (key[0] == '-' && key[1] == 'D' && matches(key + 1, length - 1)));
}

static size_t key_length(const char *text)
{
    size_t length = 0;
    while (is_in_key(text[length]))
        length++;
    return length;
}

/* At the start of a word, the key of -Dkey and --key may have any character. */
static size_t first_key_length(const char *word)
{
    return word[0] == '-' && is_one_of(word[1], "D-") ? strcspn(word, "=" SPACES QUOTES) : key_length(word);
}

/* Is this like --key, whose value would be the next argument? Another long option is no value. */
static bool takes(const char *key, const char *next)
{
    return key[0] == '-' && key[1] != 'D' && strncmp(next, "--", 2) != 0;
}

/* Where the value starts in key=value, "key":value, key: value or --key value. NULL if there is none. */
static const char *value_of(const char *key, size_t length)
{
    const char *end = key + length;
    if (*end == '=')
        return end + 1;
    bool is_quoted = is_one_of(*end, QUOTES);
    const char *next = end + is_quoted + strspn(end + is_quoted, SPACES);
    if (*next == ':' && (is_quoted || is_one_of(next[1], SPACES)))
        return next + 1 + strspn(next + 1, SPACES);
    if (*next == '=')
        return next + 1 + strspn(next + 1, SPACES);
    return next > end + is_quoted && takes(key, next) ? next : NULL;
}

/* Padding, as at the end of Base64, does not make a key. */
static bool starts_pair(const char *text)
{
    text += is_one_of(*text, QUOTES);
    size_t length = key_length(text);
    const char *value = length > 0 ? value_of(text, length) : NULL;
    return value && *value && !is_one_of(*value, "=" SPACES);
}

/*
 * A secret may hold spaces and commas, so only a sign of something else ends it: the next option or, in a
 * list, the next key. `quote` is the one that is open at `value`, or 0.
 */
static const char *end_of_value(const char *value, char quote, bool is_in_list)
{
    const char *at = value;
    while (*at) {
        size_t gap = quote ? 0 : strspn(at, is_in_list ? ",;&" SPACES : SPACES);
        const char *next = at + gap;
        if (gap && ((is_one_of(next[-1], SPACES) && next[is_one_of(*next, QUOTES)] == '-') ||
                    (is_in_list && starts_pair(next))))
            break;
        if (gap)
            at = next;
        else if (*at == '\\' && at[1])
            at += 2;
        else if (is_one_of(*at++, QUOTES) && (!quote || quote == at[-1]))
            quote = (char)(quote ? 0 : at[-1]);
    }
    return at;
}

struct span {
    const char *start, *end; /* NULL for none */
};

static struct span secret_of_key(const char *text, const char *key, const char *earliest)
{
    char before = (char)(key == text ? ' ' : key[-1]);
    size_t length = is_one_of(before, SPACES QUOTES) ? first_key_length(key) : key_length(key);
    const char *value = value_of(key, length);
    if (!value || value < earliest || !names_secret(key, length))
        return (struct span){0};
    char quote = (char)(is_one_of(before, QUOTES) && key[length] != before ? before : 0);
    return (struct span){value, end_of_value(value, quote, *key != '-')};
}

/* These have accounts before the @, and no other use for it. */
static bool is_login_scheme(const char *text, const char *end)
{
    static const char *const schemes[] = {"ssh", "sftp", "ftp", "git"};
    for (size_t i = 0; i < sizeof schemes / sizeof schemes[0]; i++) {
        size_t length = strlen(schemes[i]);
        if ((size_t)(end - text) >= length && strncmp(end - length, schemes[i], length) == 0)
            return true;
    }
    return false;
}

/* In ://user:password@host, or in ://key@host and ://key:@host. */
static struct span password_of_url(const char *text, const char *separator)
{
    const char *user = separator + strlen("://"), *end = memrchr(user, '@', strcspn(user, "/" SPACES));
    if (!end || !jfrc_secrets_match("password"))
        return (struct span){0};
    const char *colon = memchr(user, ':', (size_t)(end - user));
    if (colon && colon + 1 < end)
        return (struct span){colon + 1, end};
    return is_login_scheme(text, separator) ? (struct span){0} : (struct span){user, colon ? colon : end};
}

/* The search goes on under a mask, which may have covered the next secret's key. */
static void put_masked(struct jfrc_bytes *out, const char *text)
{
    const char *done = text;
    struct span password = {0}; /* waits for its turn: the user's name before it is searched too */
    for (const char *at = text; *at;) {
        size_t length = key_length(at);
        struct span secret = {0};
        if (length > 0)
            secret = secret_of_key(text, at, done);
        else if (at + 1 == password.start)
            secret = password;
        else if (strncmp(at, "://", 3) == 0)
            password = password_of_url(text, at);
        at += length > 0 ? length : 1;
        if (secret.start == secret.end || secret.end <= done)
            continue;
        if (secret.start > done) {
            jfrc_bytes_put(out, done, (size_t)(secret.start - done));
            jfrc_bytes_put(out, MASK, strlen(MASK));
        }
        done = secret.end;
    }
    jfrc_bytes_put(out, done, strlen(done));
}

static char *finish(struct jfrc_bytes *out)
{
    jfrc_bytes_put_byte(out, 0);
    if (out->failed)
        jfrc_bytes_free(out);
    return (char *)out->data;
}

char *jfrc_secrets_mask_value(const char *key, const char *value)
{
    if (!value)
        return NULL;
    if (*value && jfrc_secrets_match(key))
        return strdup(MASK);
    struct jfrc_bytes out = {0};
    put_masked(&out, value);
    return finish(&out);
}

/* The length of the key that an argument starts with, if that is a secret's. Else 0. */
static size_t secret_key_length(const char *argument)
{
    size_t length = first_key_length(argument);
    return names_secret(argument, length) ? length : 0;
}

char *jfrc_secrets_mask_arguments(const char *arguments, size_t size)
{
    if (size == 0)
        return NULL;
    struct jfrc_bytes out = {0};
    const char *option = ""; /* the argument before, if it is a secret's key and no more */
    for (const char *argument = arguments; argument < arguments + size; argument += strlen(argument) + 1) {
        size_t length = secret_key_length(argument);
        if (argument > arguments)
            jfrc_bytes_put_byte(&out, ' ');
        if (*argument && takes(option, argument)) {
            jfrc_bytes_put(&out, MASK, strlen(MASK));
        } else if (length > 0 && argument[length] == '=' && argument[length + 1]) {
            jfrc_bytes_put(&out, argument, length + 1);
            jfrc_bytes_put(&out, MASK, strlen(MASK));
        } else {
            put_masked(&out, argument);
        }
        option = length > 0 && !argument[length] ? argument : "";
    }
    return finish(&out);
}
