-- The native memory that the JVM has reserved, by use
SELECT type AS "Memory Type",
       arg_min(reserved, startTime) AS "First (bytes)",
       avg(reserved) AS "Average (bytes)",
       arg_max(reserved, startTime) AS "Last (bytes)",
       max(reserved) AS "Maximum (bytes)"
FROM "jdk.NativeMemoryUsage"
GROUP BY type
ORDER BY "Maximum (bytes)" DESC, type;
