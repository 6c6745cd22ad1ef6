-- Exceptions and errors, by the method that made them
SELECT [frame.method FOR frame IN stackTrace IF NOT contains(frame.method, '.<init>(')][1] AS "Method",
       count(*) AS "Count"
FROM (SELECT stackTrace FROM "jdk.JavaExceptionThrow" UNION ALL SELECT stackTrace FROM "jdk.JavaErrorThrow")
GROUP BY "Method"
ORDER BY "Count" DESC, "Method";
