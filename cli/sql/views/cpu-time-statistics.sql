-- Form: How many samples of CPU time succeeded, failed and were lost
SELECT count(*) FILTER (NOT failed) AS "Successful Samples",
       count(*) FILTER (failed) AS "Failed Samples",
       count(*) FILTER (biased) AS "Biased Samples",
       count(*) AS "Total Samples",
       (SELECT sum(lostSamples) FROM "jdk.CPUTimeSamplesLost") AS "Lost Samples"
FROM "jdk.CPUTimeSample"
HAVING count(*) > 0;
