-- The flags of the JVM
WITH flags AS (
    SELECT startTime, name, value::VARCHAR AS value FROM "jdk.BooleanFlag"
    UNION ALL SELECT startTime, name, value::VARCHAR FROM "jdk.DoubleFlag"
    UNION ALL SELECT startTime, name, value::VARCHAR FROM "jdk.IntFlag"
    UNION ALL SELECT startTime, name, value::VARCHAR FROM "jdk.LongFlag"
    UNION ALL SELECT startTime, name, value::VARCHAR FROM "jdk.StringFlag"
    UNION ALL SELECT startTime, name, value::VARCHAR FROM "jdk.UnsignedIntFlag"
    UNION ALL SELECT startTime, name, value::VARCHAR FROM "jdk.UnsignedLongFlag")
SELECT name AS "Name",
       arg_max_null(value, startTime) AS "Value"
FROM flags
GROUP BY name
ORDER BY name;
