-- Where compiled code was thrown away
SELECT method AS "Method",
       arg_max(lineNumber, startTime) AS "Line Number",
       arg_max(bci, startTime) AS "Bytecode Index",
       count(*) AS "Count"
FROM "jdk.Deoptimization"
GROUP BY method
ORDER BY "Count" DESC, method;
