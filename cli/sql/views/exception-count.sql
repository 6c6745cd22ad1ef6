-- Form: How many exceptions and errors were made
SELECT sum(thrown) AS "Exceptions Thrown"
FROM (SELECT max(throwables) - min(throwables) AS thrown FROM "jdk.ExceptionStatistics" GROUP BY process)
HAVING count(*) > 0;
