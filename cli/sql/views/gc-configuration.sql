-- Form: How the garbage collector is set up
SELECT youngCollector AS "Young GC",
       oldCollector AS "Old GC",
       parallelGCThreads AS "Parallel GC Threads",
       concurrentGCThreads AS "Concurrent GC Threads",
       usesDynamicGCThreads AS "Dynamic GC Threads",
       isExplicitGCConcurrent AS "Concurrent Explicit GC",
       isExplicitGCDisabled AS "Explicit GC Disabled",
       pauseTarget_ns AS "Pause Target (ns)",
       gcTimeRatio AS "GC Time Ratio"
FROM "jdk.GCConfiguration"
ORDER BY startTime DESC
LIMIT 1;
