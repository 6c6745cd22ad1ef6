-- Waits to enter a monitor, by class of the lock
SELECT monitorClass AS "Lock Class",
       count(*) AS "Count",
       avg(duration_ns) AS "Average (ns)",
       percentile(duration_ns, 0.9) AS "P90 (ns)",
       max(duration_ns) AS "Longest (ns)"
FROM "jdk.JavaMonitorEnter"
GROUP BY monitorClass
ORDER BY "Longest (ns)" DESC;
