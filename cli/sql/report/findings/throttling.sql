-- A warning if the container was throttled in a tenth of its scheduling periods, and a note from a hundredth.
-- The counters run from the container's start, so only their rise counts.
INSERT INTO findings
WITH rises AS (
    SELECT process, max(cpuElapsedSlices) - min(cpuElapsedSlices) AS periods,
           max(cpuThrottledSlices) - min(cpuThrottledSlices) AS throttled,
           max(cpuThrottledTime_ns) - min(cpuThrottledTime_ns) AS throttled_ns, throttled / nullif(periods, 0) AS share
    FROM "jdk.ContainerCPUThrottling"
    WHERE cpuElapsedSlices >= 0
    GROUP BY process)
SELECT 'CPU throttling', process,
       if(share >= 0.1, 75 + 20 * least(share, 1), 38),
       concat('CPU throttling: the container ran out of its quota in ', as_share(share), ' of its periods'),
       concat(throttled, ' of ', periods, ' periods were cut short, for ', as_time(throttled_ns), ' in all.'),
       'Raise or remove the CPU limit, or run fewer threads at once, as with -XX:ActiveProcessorCount. ' ||
       'Throttling also lengthens pauses and waits for locks.'
FROM rises
WHERE share >= 0.01;
