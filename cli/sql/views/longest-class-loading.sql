-- The classes that took longest to load
SELECT startTime AS "Time",
       loadedClass AS "Loaded Class",
       duration_ns AS "Load Time (ns)"
FROM "jdk.ClassLoad"
ORDER BY duration_ns DESC
LIMIT 25;
