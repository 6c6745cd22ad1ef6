-- Calls of methods that a later JDK will remove
SELECT method AS "Deprecated Method",
       list_sort(list(DISTINCT regexp_replace(topFrame.method, '\.[^.]*\(.*', ''))) AS "Called from Class"
FROM "jdk.DeprecatedInvocation"
WHERE forRemoval
GROUP BY method
ORDER BY method;
