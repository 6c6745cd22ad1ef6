-- Each safepoint
SELECT begun.startTime AS "Start Time",
       epoch_ns(ended.startTime) - epoch_ns(begun.startTime) AS "Duration (ns)",
       synchronized.duration_ns AS "State Synchronization (ns)",
       jniCriticalThreadCount AS "JNI Critical Threads",
       totalThreadCount AS "Total Threads"
FROM "jdk.SafepointBegin" AS begun
LEFT JOIN "jdk.SafepointEnd" AS ended USING (process, safepointId)
LEFT JOIN "jdk.SafepointStateSynchronization" AS synchronized USING (process, safepointId)
ORDER BY begun.startTime;
