-- A warning from 1,000 exceptions a second, and a note from 100. The events may be throttled; the counter is not.
INSERT INTO findings
WITH thrown AS (
    SELECT process, count(*) AS count, mode(thrownClass) AS class,
           mode(app_method(list_filter(stackTrace, lambda frame: NOT contains(frame.method, '.<init>(')))) AS site
    FROM "jdk.JavaExceptionThrow"
    GROUP BY process),
measures AS (
    SELECT process, max(throwables) - min(throwables) AS count,
           greatest(epoch_ns(max(startTime)) - epoch_ns(min(startTime)), 1e9) AS length_ns
    FROM "jdk.ExceptionStatistics"
    GROUP BY process
    UNION ALL SELECT process, count, span_ns FROM thrown JOIN processes USING (process)),
rates AS (
    SELECT *, count * 1e9 / length_ns AS rate FROM measures
    QUALIFY row_number() OVER (PARTITION BY process ORDER BY rate DESC) = 1)
SELECT 'Exception storms', process,
       if(rate >= 1000, least(79, 66 + 5 * log10(greatest(1, rate / 1000))), 32),
       format('{}: {:,} a second', if(rate >= 1000, 'Exception storm', 'Many exceptions'), rate::BIGINT),
       concat(format('{:,}', rates.count::BIGINT), ' were made in ', as_time(length_ns), '.',
              coalesce(' The most frequent is ' || class || coalesce(', from ' || site, '') || '.',
                       ' Their classes and stacks were not recorded; that takes jdk.JavaExceptionThrow.')),
       'Each one walks the stack. Test for the condition instead of throwing, or mend what keeps failing. ' ||
       '`jfrc view exception-by-site` shows where.'
FROM rates LEFT JOIN thrown USING (process)
WHERE rate >= 100;
