-- Redefinitions and retransformations of classes
SELECT duration_ns AS "Time (ns)",
       [frame.method FOR frame IN stackTrace IF NOT frame.bootClass][1] AS "Requested By",
       operation AS "Operation",
       classCount AS "Classes"
FROM (SELECT 'Redefine Classes' AS operation, * FROM "jdk.RedefineClasses"
      UNION ALL BY NAME SELECT 'Retransform Classes' AS operation, * FROM "jdk.RetransformClasses")
ORDER BY duration_ns DESC;
