#include "jni/trace/points.h"

#include <string.h>

#include "jni/trace/interface.h"
#include "os/log.h"

#define POINT(index, name, trait, ...) [index] = {name, JFRC_POINT_##trait},
#define FUNCTION(number, name, ...) POINT(number, #name, __VA_ARGS__, ~)
#define EVENT(number, name, ...) POINT(JFRC_EVENT_POINT(number), #name, __VA_ARGS__, ~)

const struct jfrc_trace_point jfrc_trace_points[JFRC_POINT_COUNT] = {
    JFRC_JVMTI_FUNCTIONS(FUNCTION, FUNCTION, FUNCTION) JFRC_JVMTI_EVENTS(EVENT, EVENT)};

_Atomic unsigned char jfrc_trace_kinds[JFRC_POINT_COUNT];

enum {
    FUNCTION_KINDS = 037,
    EVENT_KINDS = JFRC_TRACE_TRIGGERED | JFRC_TRACE_SENT,
    DETAIL_SHIFT = 3, /* from inputs and outputs to their detail */
};

static const char letters[] = "ioeIOts"; /* in the order of their bits */

static bool is(const char *domain, size_t length, const char *name)
{
    return strlen(name) == length && memcmp(domain, name, length) == 0;
}

/* The kinds that the point has as a member of the domain. */
static unsigned kinds_in(const char *domain, size_t length, int index)
{
    const struct jfrc_trace_point *point = &jfrc_trace_points[index];
    if (!point->name)
        return 0;
    unsigned own = index > JFRC_JVMTI_LAST_FUNCTION ? EVENT_KINDS : FUNCTION_KINDS;
    unsigned changes = point->trait == JFRC_POINT_CONTROL ? JFRC_TRACE_CHANGES : 0;
    if (is(domain, length, "all"))
        return own | changes;
    if (is(domain, length, "ec"))
        return changes;
    if (is(domain, length, "event"))
        return own & EVENT_KINDS;
    if (is(domain, length, "allfunc") || (is(domain, length, "func") && point->trait != JFRC_POINT_NOISY))
        return own & FUNCTION_KINDS;
    return is(domain, length, point->name) ? own : 0;
}

static bool apply(const char *item, size_t length, unsigned char kinds[JFRC_POINT_COUNT])
{
    size_t domain = strcspn(item, "+-,");
    unsigned possible = 0, asked = 0;
    for (int index = 0; index < JFRC_POINT_COUNT; index++)
        possible |= kinds_in(item, domain, index);
    if (!possible) {
        jfrc_log(JFRC_LOG_ERROR,
                 "jvmtitrace: in '%.*s', '%.*s' is not a JVMTI function or event, nor all, allfunc, func, "
                 "event or ec",
                 (int)length, item, (int)domain, item);
        return false;
    }
    for (size_t at = domain + 1; at < length; at++) {
        const char *letter = strchr(letters, item[at]);
        unsigned kind = letter ? 1U << (letter - letters) : 0;
        if (!(kind & possible)) {
            jfrc_log(JFRC_LOG_ERROR,
                     "jvmtitrace: in '%.*s', '%.*s' does not start with a kind of %.*s (functions have i, o, "
                     "e, I and O, events t and s)",
                     (int)length, item, (int)(length - at), item + at, (int)domain, item);
            return false;
        }
        asked |= kind;
    }
    /* Detail comes with what it is the detail of, and goes with it. */
    const unsigned brief = JFRC_TRACE_INPUTS | JFRC_TRACE_OUTPUTS;
    bool removes = item[domain] == '-';
    asked |= removes ? (asked & brief) << DETAIL_SHIFT : asked >> DETAIL_SHIFT & brief;
    for (int index = 0; index < JFRC_POINT_COUNT; index++) {
        unsigned change = kinds_in(item, domain, index) & (asked ? asked : possible);
        kinds[index] = (unsigned char)(removes ? kinds[index] & ~change : kinds[index] | change);
    }
    return true;
}

bool jfrc_trace_parse(const char *specification, unsigned char kinds[JFRC_POINT_COUNT])
{
    for (const char *item = specification;; item++) {
        size_t length = strcspn(item, ",");
        if (!apply(item, length, kinds))
            return false;
        item += length;
        if (!*item)
            return true;
    }
}
