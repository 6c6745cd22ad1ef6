-- Form: How many events there are, and from when
SELECT count(*) AS "Event Count",
       min(startTime) AS "First Event",
       max(startTime) AS "Last Event",
       epoch_ns(max(startTime)) - epoch_ns(min(startTime)) AS "Length (ns)",
       (SELECT arg_max(reason, startTime) FROM "jdk.DumpReason") AS "Dump Reason"
FROM events
HAVING count(*) > 0;
