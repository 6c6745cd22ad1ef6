-- The methods with the greatest share of the allocated bytes
SELECT topFrame.method AS "Method",
       100 * sum(weight) / sum(sum(weight)) OVER () AS "Allocation Pressure (%)"
FROM "jdk.ObjectAllocationSample"
GROUP BY topFrame.method
ORDER BY sum(weight) DESC, "Method"
LIMIT 25;
