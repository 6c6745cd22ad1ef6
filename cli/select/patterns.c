#include "select/patterns.h"

#include <stdlib.h>

#include "select/fields.h"

#define SPACES " \t\r\n"

struct parser {
    const char *at;
    struct buffer *error;
};

static bool fail(struct parser *parser, const char *expected)
{
    if (*parser->at)
        put_format(parser->error, "%s is expected at '%.40s'", expected, parser->at);
    else
        put_format(parser->error, "%s is expected at the end", expected);
    return false;
}

static bool take(struct parser *parser, const char *token)
{
    parser->at += strspn(parser->at, SPACES);
    bool is_there = strncmp(parser->at, token, strlen(token)) == 0;
    parser->at += is_there ? strlen(token) : 0;
    return is_there;
}

/* The next `length` bytes, without the spaces around them. */
static char *take_text(struct parser *parser, size_t length)
{
    const char *start = parser->at;
    parser->at += length;
    for (; length > 0 && strchr(SPACES, *start); length--)
        start++;
    while (length > 0 && strchr(SPACES, start[length - 1]))
        length--;
    return allocated(strndup(start, length));
}

/* Brackets in pairs belong to the value, as in "byte[]". */
static size_t bare_value_length(const char *value)
{
    size_t length = 0;
    for (size_t depth = 0; value[length] && (depth > 0 || !strchr(",]", value[length])); length++)
        depth = depth + (value[length] == '[') - (value[length] == ']');
    return length;
}

static bool parse_value(struct parser *parser, struct condition *condition)
{
    if (take(parser, "\"") || take(parser, "'")) {
        const char *end = strchrnul(parser->at, parser->at[-1]);
        condition->text = allocated(strndup(parser->at, (size_t)(end - parser->at)));
        parser->at = end;
        if (!*end)
            return fail(parser, "a closing quote");
        parser->at++;
    } else {
        size_t length = bare_value_length(parser->at);
        if (length == 0 || strchr("=<>", *parser->at))
            return fail(parser, "a value");
        condition->text = take_text(parser, length);
    }
    condition->glob = glob_compile(condition->text);
    condition->is_quantity = parse_quantity(condition->text, &condition->quantity);
    parse_moment(condition->text, &condition->moment);
    return true;
}

bool is_dotted_name(const char *text)
{
    return *text && *text != '.' && text[strlen(text) - 1] != '.' && !strstr(text, "..");
}

static bool parse_condition(struct parser *parser, struct condition *condition)
{
    static const struct {
        const char *sign;
        unsigned outcomes;
    } operators[] = {
        {"!=", IF_EQUAL}, {"==", IF_EQUAL}, {"<=", IF_LESS | IF_EQUAL}, {">=", IF_GREATER | IF_EQUAL},
        {"=", IF_EQUAL},  {"<", IF_LESS},   {">", IF_GREATER},
    };
    const char *start = parser->at;
    condition->field = take_text(parser, strcspn(parser->at, "=!<>,[]"));
    if (!is_dotted_name(condition->field)) {
        parser->at = start;
        return fail(parser, "a field's name");
    }
    condition->path = path_compile(condition->field);
    for (size_t i = 0; i < sizeof operators / sizeof *operators; i++) {
        if (take(parser, operators[i].sign)) {
            condition->outcomes = operators[i].outcomes;
            condition->is_negated = operators[i].sign[0] == '!';
            return parse_value(parser, condition);
        }
    }
    return fail(parser, "one of = != < <= > >=");
}

static bool parse_pattern(struct parser *parser, struct pattern *pattern)
{
    size_t length = strcspn(parser->at, ",[]");
    if (length == 0)
        return fail(parser, "a type's name");
    pattern->name = take_text(parser, length);
    pattern->glob = glob_compile(pattern->name);
    if (!take(parser, "["))
        return true;
    struct buffer conditions = {0};
    bool is_good;
    do {
        is_good = parse_condition(
            parser, buffer_item(&conditions, pattern->condition_count++, sizeof(struct condition)));
    } while (is_good && take(parser, ","));
    pattern->conditions = (void *)conditions.data;
    return is_good && (take(parser, "]") || fail(parser, "a comma or ]"));
}

bool patterns_parse(struct patterns *patterns, const char *text, struct buffer *error)
{
    struct parser parser = {text, error};
    struct buffer items = {0};
    bool is_good = true;
    while (is_good && *(parser.at += strspn(parser.at, "," SPACES))) {
        is_good = parse_pattern(&parser, buffer_item(&items, patterns->count++, sizeof(struct pattern))) &&
                  (take(&parser, ",") || !*parser.at || fail(&parser, "a comma"));
    }
    patterns->items = (void *)items.data;
    return is_good && (patterns->count > 0 || fail(&parser, "a type's name"));
}

void patterns_free(struct patterns *patterns)
{
    for (size_t i = 0; i < patterns->count; i++) {
        struct pattern *pattern = &patterns->items[i];
        for (size_t j = 0; j < pattern->condition_count; j++) {
            struct condition *condition = &pattern->conditions[j];
            free(condition->field);
            free(condition->path);
            free(condition->text);
            free(condition->glob);
        }
        free(pattern->conditions);
        free(pattern->name);
        free(pattern->glob);
        buffer_free(&pattern->doubt.text);
    }
    free(patterns->items);
    *patterns = (struct patterns){0};
}
