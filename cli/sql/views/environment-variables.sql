-- The environment of the JVM when it started
SELECT key AS "Key",
       arg_max_null(value, startTime) AS "Value"
FROM "jdk.InitialEnvironmentVariable"
GROUP BY key
ORDER BY key;
