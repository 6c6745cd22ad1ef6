-- The calls and times of timed methods
SELECT method AS "Timed Method",
       invocations AS "Invocations",
       minimum_ns AS "Shortest (ns)",
       average_ns AS "Average (ns)",
       maximum_ns AS "Longest (ns)"
FROM "jdk.MethodTiming"
QUALIFY row_number() OVER (PARTITION BY process, method ORDER BY startTime DESC) = 1
ORDER BY average_ns DESC;
