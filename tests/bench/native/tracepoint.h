/* LTTng-UST reads this file several times. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER bench
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "tests/bench/native/tracepoint.h"

#if !defined(JFRC_BENCH_TRACEPOINT_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define JFRC_BENCH_TRACEPOINT_H

#include <lttng/tracepoint.h>

/* clang-format off */
/* NOLINTBEGIN: the code is LTTng's */
LTTNG_UST_TRACEPOINT_EVENT(bench, sample, LTTNG_UST_TP_ARGS(int64_t, id, int32_t, size, const char *, text),
    LTTNG_UST_TP_FIELDS(
        lttng_ust_field_integer(int64_t, id, id)
        lttng_ust_field_integer(int32_t, size, size)
        lttng_ust_field_string(text, text)))
/* NOLINTEND */
/* clang-format on */

#endif

#include <lttng/tracepoint-event.h>
