-- Who started each platform thread, and how long it lived
SELECT max(started) AS "Start Time",
       arg_max(topFrame.method, started) AS "Started By",
       any_value(thread_name(eventThread)) AS "Thread",
       epoch_ns(max(ended)) - epoch_ns(min(started)) AS "Duration (ns)"
FROM (SELECT startTime AS started, * FROM "jdk.ThreadStart"
      UNION ALL BY NAME SELECT startTime AS ended, * FROM "jdk.ThreadEnd")
GROUP BY process, eventThread.javaThreadId
ORDER BY "Duration (ns)" DESC NULLS FIRST, "Start Time";
