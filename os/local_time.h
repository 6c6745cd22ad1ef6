/* The local time, also in the child of a fork(). */
#ifndef JFRC_OS_LOCAL_TIME_H
#define JFRC_OS_LOCAL_TIME_H

#include <time.h>

/*
 * The date, the time of day and `tm_gmtoff`, by localtime_r(). Its lock may be taken for
 * good in a child, so once this has been called, children go by the offsets that it has noted for the next
 * years.
 */
struct tm jfrc_local_time_at(time_t now);

static inline struct tm jfrc_local_time(void)
{
    return jfrc_local_time_at(time(NULL));
}

#endif
