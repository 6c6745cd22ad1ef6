-- The native memory that the JVM has committed, by use
SELECT type AS "Memory Type",
       arg_min(committed, startTime) AS "First (bytes)",
       avg(committed) AS "Average (bytes)",
       arg_max(committed, startTime) AS "Last (bytes)",
       max(committed) AS "Maximum (bytes)"
FROM "jdk.NativeMemoryUsage"
GROUP BY type
ORDER BY "Maximum (bytes)" DESC, type;
