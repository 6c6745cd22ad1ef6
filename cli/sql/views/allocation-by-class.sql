-- The classes with the greatest share of the allocated bytes
SELECT objectClass AS "Object Type",
       100 * sum(weight) / sum(sum(weight)) OVER () AS "Allocation Pressure (%)"
FROM "jdk.ObjectAllocationSample"
GROUP BY objectClass
ORDER BY sum(weight) DESC, "Object Type"
LIMIT 25;
