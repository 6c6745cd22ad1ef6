-- Form: Allocations in new thread-local buffers, and outside them
FROM (SELECT count(*) AS "Inside Count",
             min(tlabSize) AS "Inside Smallest (bytes)",
             avg(tlabSize) AS "Inside Average (bytes)",
             max(tlabSize) AS "Inside Largest (bytes)",
             sum(tlabSize) AS "Inside Total (bytes)"
      FROM "jdk.ObjectAllocationInNewTLAB"),
     (SELECT count(*) AS "Outside Count",
             min(allocationSize) AS "Outside Smallest (bytes)",
             avg(allocationSize) AS "Outside Average (bytes)",
             max(allocationSize) AS "Outside Largest (bytes)",
             sum(allocationSize) AS "Outside Total (bytes)"
      FROM "jdk.ObjectAllocationOutsideTLAB")
WHERE "Inside Count" + "Outside Count" > 0;
