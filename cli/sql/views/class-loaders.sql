-- How many classes each class loader has
SELECT coalesce(classLoader.type, classLoader.name, 'bootstrap') AS "Class Loader",
       arg_max(hiddenClassCount, startTime) AS "Hidden Classes",
       arg_max(classCount, startTime) AS "Classes"
FROM "jdk.ClassLoaderStatistics"
GROUP BY process, classLoader, classLoaderData
ORDER BY "Classes" DESC, "Class Loader";
