-- Waits, sleeps and I/O, by event type
SELECT label AS "Event Type",
       count(*) AS "Count",
       avg(duration_ns) AS "Average (ns)",
       percentile(duration_ns, 0.99) AS "P99 (ns)",
       max(duration_ns) AS "Longest (ns)",
       sum(duration_ns) AS "Total (ns)"
FROM (SELECT 'Java Monitor Blocked' AS label, duration_ns FROM "jdk.JavaMonitorEnter"
      UNION ALL SELECT 'Java Monitor Wait', duration_ns FROM "jdk.JavaMonitorWait"
      UNION ALL SELECT 'Java Thread Park', duration_ns FROM "jdk.ThreadPark"
      UNION ALL SELECT 'Java Thread Sleep', duration_ns FROM "jdk.ThreadSleep"
      UNION ALL SELECT 'File Read', duration_ns FROM "jdk.FileRead"
      UNION ALL SELECT 'File Write', duration_ns FROM "jdk.FileWrite"
      UNION ALL SELECT 'Socket Read', duration_ns FROM "jdk.SocketRead"
      UNION ALL SELECT 'Socket Write', duration_ns FROM "jdk.SocketWrite")
GROUP BY label
ORDER BY "Total (ns)" DESC;
