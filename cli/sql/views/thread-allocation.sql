-- The bytes that each thread has allocated since it started
SELECT thread_name(thread) AS "Thread",
       max(allocated) AS "Allocated (bytes)",
       100 * max(allocated) / sum(max(allocated)) OVER () AS "Percentage (%)"
FROM "jdk.ThreadAllocationStatistics"
GROUP BY process, thread
ORDER BY "Allocated (bytes)" DESC, "Thread";
