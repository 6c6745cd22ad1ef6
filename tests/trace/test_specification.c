#include <criterion/criterion.h>
#include <string.h>

#include "jni/trace/points.h"

/* What the specification asks of the function or event. */
static unsigned kinds_of(const char *specification, const char *name)
{
    unsigned char kinds[JFRC_POINT_COUNT] = {0};
    cr_assert(jfrc_trace_parse(specification, kinds), "%s", specification);
    int point = 0;
    while (!jfrc_trace_points[point].name || strcmp(jfrc_trace_points[point].name, name) != 0)
        cr_assert_lt(++point, JFRC_POINT_COUNT, "%s", name);
    return kinds[point];
}

Test(specification, gives_each_domain_its_kinds)
{
    const struct {
        const char *specification, *name;
        unsigned kinds;
    } cases[] = {
        {"func+e,GetStackTrace+io,ClassPrepare+s", "GetStackTrace", 07},
        {"func+e,GetStackTrace+io,ClassPrepare+s", "GetTag", 04},
        {"func+e,GetStackTrace+io,ClassPrepare+s", "ClassPrepare", 0100},
        {"func+e,GetStackTrace+io,ClassPrepare+s", "ClassLoad", 0},
        {"GetTag", "GetTag", 037},
        {"GetTag+", "GetTag", 037},
        {"GetTag+I", "GetTag", 011},
        {"GetTag,GetTag-o", "GetTag", 015},
        {"GetTag,GetTag-O", "GetTag", 017},
        {"all,GetTag-", "GetTag", 0},
        {"func", "Allocate", 0},
        {"func", "RawMonitorEnter", 0},
        {"allfunc", "Allocate", 037},
        {"allfunc", "VMInit", 0},
        {"event", "VirtualThreadEnd", 0140},
        {"event+t", "ExtensionEvent49", 040},
        {"all+es", "VMInit", 0100},
        {"all+es", "SetEventCallbacks", 04},
        {"all", "SetEventCallbacks", 0237},
        {"all,ec-", "SetEventCallbacks", 037},
        {"ec", "SetEventNotificationMode", 0200},
        {"ec", "GetTag", 0},
    };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++)
        cr_expect_eq(kinds_of(cases[i].specification, cases[i].name), cases[i].kinds, "%s for %s",
                     cases[i].specification, cases[i].name);
}

Test(specification, refuses_what_is_wrong)
{
    const char *wrong[] = {"",     "func,",  ",func",    "+e",       "GetTa",    "GetTags", "gettag",
                           "ec+i", "func+x", "GetTag+s", "VMInit+i", "func+e-i", "func +e"};
    for (size_t i = 0; i < sizeof wrong / sizeof wrong[0]; i++)
        cr_expect_not(jfrc_trace_parse(wrong[i], (unsigned char[JFRC_POINT_COUNT]){0}), "%s", wrong[i]);
}
