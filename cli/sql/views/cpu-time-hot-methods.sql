-- The Java methods that were running in the most samples of CPU time
SELECT topFrame.method AS "Method",
       count(*) AS "Samples",
       100 * count(*) / sum(count(*)) OVER () AS "Percent (%)"
FROM "jdk.CPUTimeSample"
GROUP BY "Method"
ORDER BY "Samples" DESC, "Method"
LIMIT 25;
