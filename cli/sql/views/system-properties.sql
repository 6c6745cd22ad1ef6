-- The system properties when the JVM started
SELECT key AS "Key",
       arg_max_null(value, startTime) AS "Value"
FROM "jdk.InitialSystemProperty"
GROUP BY key
ORDER BY key;
