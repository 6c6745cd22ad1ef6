-- The methods that took longest to compile
SELECT startTime AS "Start Time",
       duration_ns AS "Duration (ns)",
       method AS "Method",
       compileLevel AS "Level",
       succeded AS "Succeeded"
FROM "jdk.Compilation"
ORDER BY duration_ns DESC
LIMIT 25;
