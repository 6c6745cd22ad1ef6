-- Waits to enter a monitor, by stack trace
SELECT any_value(topFrame.method) AS "Method",
       count(*) AS "Count",
       avg(duration_ns) AS "Average (ns)",
       max(duration_ns) AS "Longest (ns)"
FROM "jdk.JavaMonitorEnter"
GROUP BY [frame.method FOR frame IN stackTrace]
ORDER BY "Longest (ns)" DESC;
