-- The classes that override finalize()
SELECT finalizableClass AS "Class",
       objects AS "Objects on Heap",
       totalFinalizersRun AS "Finalizers Run"
FROM "jdk.FinalizerStatistics"
QUALIFY startTime = max(startTime) OVER (PARTITION BY process)
ORDER BY objects DESC, finalizableClass;
