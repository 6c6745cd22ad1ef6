-- The native methods that threads were running or waiting in
SELECT topFrame.method AS "Method",
       count(*) AS "Samples"
FROM "jdk.NativeMethodSample"
GROUP BY "Method"
ORDER BY "Samples" DESC, "Method";
