/* HotSpot ends every crash with abort(). Only its report, hs_err_pidPID.log, says which signal began it. */
#ifndef JFRC_JNI_HOTSPOT_CRASH_REPORT_H
#define JFRC_JNI_HOTSPOT_CRASH_REPORT_H

/* Finds out where a report would go. */
void jfrc_crash_report_prepare(void);

/* After that: the signal in a report that has been written since, or 0. Signal-safe. */
int jfrc_crash_report_signal(void);

#endif
