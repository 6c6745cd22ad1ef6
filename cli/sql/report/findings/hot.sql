-- A warning if one method itself has 40% of the samples, and they come to a quarter of a thread's time. Else a note
-- if it has 25%, or if half of the samples are in one method of the application, other than main, or in the
-- JDK's code that it calls.
INSERT INTO findings
WITH samples AS (
    SELECT process, topFrame.method AS method, app_method(stackTrace) AS caller FROM "jdk.ExecutionSample"
    UNION ALL
    SELECT process, topFrame.method, app_method(stackTrace) FROM "jdk.CPUTimeSample"
    WHERE process NOT IN (SELECT process FROM counted WHERE eventType = 'jdk.ExecutionSample')),
pairs AS (SELECT process, method, caller, count(*) AS count FROM samples GROUP BY ALL),
totals AS (SELECT process, sum(count) AS total FROM pairs GROUP BY process HAVING total >= 20),
periods AS (
    SELECT process, min(try_cast(regexp_extract(value, '^(\d+) ?ms$', 1) AS DOUBLE)) * 1e6 AS period_ns
    FROM settings
    WHERE eventType = 'jdk.ExecutionSample' AND name = 'period'
    GROUP BY process),
candidates AS (
    SELECT process, method, arg_max(caller, count) AS caller, sum(count) AS count, true AS is_self
    FROM pairs GROUP BY process, method
    UNION ALL SELECT process, caller, NULL, sum(count), false FROM pairs GROUP BY process, caller),
weighed AS (
    SELECT *, count / total AS share, count * coalesce(period_ns, 20e6) / span_ns AS threads,
           CASE WHEN is_self AND share >= 0.4 AND threads >= 0.25 THEN 50 + 9 * share
                WHEN is_self AND share >= 0.25 THEN 20 + 10 * share
                WHEN share >= 0.5 AND NOT contains(method, '.main(') THEN 20 + 9 * share END AS score
    FROM candidates JOIN totals USING (process) JOIN processes USING (process) LEFT JOIN periods USING (process)
    WHERE method IS NOT NULL)
SELECT 'Hot methods', process, score,
       concat('Hot method: ', method, ' has ', as_share(share), ' of the samples'),
       concat(count, ' of ', total, ' samples were in ', if(is_self, 'the method itself', 'it or in the JDK''s code that it calls'),
              ', most often under ' || nullif(caller, method), '.'),
       'See its callers in the flame graph. Call it less often, keep its results, or give it a cheaper algorithm.'
FROM weighed
WHERE score IS NOT NULL
QUALIFY row_number() OVER (PARTITION BY process ORDER BY score DESC, method) = 1;
