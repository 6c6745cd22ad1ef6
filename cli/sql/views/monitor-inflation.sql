-- Where locks became full monitors
SELECT any_value(topFrame.method) AS "Method",
       monitorClass AS "Monitor Class",
       count(*) AS "Count",
       sum(duration_ns) AS "Total (ns)"
FROM "jdk.JavaMonitorInflate"
GROUP BY [frame.method FOR frame IN stackTrace], monitorClass
ORDER BY "Total (ns)" DESC;
