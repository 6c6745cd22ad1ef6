-- Form: How often the container has run into its CPU quota
SELECT cpuElapsedSlices AS "Elapsed Slices",
       cpuThrottledSlices AS "Throttled Slices",
       cpuThrottledTime_ns AS "Throttled Time (ns)"
FROM "jdk.ContainerCPUThrottling"
ORDER BY startTime DESC
LIMIT 1;
