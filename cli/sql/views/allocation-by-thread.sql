-- The threads with the greatest share of the allocated bytes
SELECT thread_name(eventThread) AS "Thread",
       100 * sum(weight) / sum(sum(weight)) OVER () AS "Allocation Pressure (%)"
FROM "jdk.ObjectAllocationSample"
GROUP BY process, eventThread
ORDER BY sum(weight) DESC, "Thread"
LIMIT 25;
