-- Exceptions and errors, by message
SELECT message AS "Message",
       count(*) AS "Count"
FROM (SELECT message FROM "jdk.JavaExceptionThrow" UNION ALL SELECT message FROM "jdk.JavaErrorThrow")
GROUP BY message
ORDER BY "Count" DESC, message;
