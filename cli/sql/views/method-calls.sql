-- The callers of traced methods
SELECT method AS "Traced Method",
       topFrame.method AS "Caller",
       count(*) AS "Invocations"
FROM "jdk.MethodTrace"
GROUP BY ALL
ORDER BY "Invocations" DESC, "Traced Method", "Caller";
