-- The last CPU load of each thread
SELECT thread_name(eventThread) AS "Thread",
       100 * arg_max(system, startTime) AS "System (%)",
       100 * arg_max("user", startTime) AS "User (%)"
FROM "jdk.ThreadCPULoad"
GROUP BY process, eventThread
ORDER BY "User (%)" DESC, "Thread";
