-- Exceptions and errors, by type
SELECT thrownClass AS "Class",
       count(*) AS "Count"
FROM (SELECT thrownClass FROM "jdk.JavaExceptionThrow" UNION ALL SELECT thrownClass FROM "jdk.JavaErrorThrow")
GROUP BY thrownClass
ORDER BY "Count" DESC, thrownClass;
