-- The number of Java threads over time
SELECT startTime AS "Time",
       activeCount AS "Active",
       daemonCount AS "Daemon",
       accumulatedCount AS "Accumulated",
       peakCount AS "Peak"
FROM "jdk.JavaThreadStatistics"
ORDER BY startTime;
