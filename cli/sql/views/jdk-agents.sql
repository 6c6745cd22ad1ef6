-- The Java and native agents
SELECT min(initializationTime) AS "Time",
       max(initializationDuration_ns) AS "Initialization (ns)",
       name AS "Name",
       options AS "Options"
FROM (FROM "jdk.JavaAgent" UNION ALL BY NAME FROM "jdk.NativeAgent")
GROUP BY process, name, options
ORDER BY "Time";
