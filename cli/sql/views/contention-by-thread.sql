-- Waits to enter a monitor, by thread
SELECT thread_name(eventThread) AS "Thread",
       count(*) AS "Count",
       avg(duration_ns) AS "Average (ns)",
       percentile(duration_ns, 0.9) AS "P90 (ns)",
       max(duration_ns) AS "Longest (ns)"
FROM "jdk.JavaMonitorEnter"
GROUP BY process, eventThread
ORDER BY "Longest (ns)" DESC;
