-- A warning if reads or writes of one file or host took a second, and a quarter of the time. Standard input, and
-- well-known servers that wait for the next request, do not count.
INSERT INTO findings
WITH reads AS (
    SELECT * FROM "jdk.SocketRead"
    WHERE coalesce(list_filter(stackTrace, lambda frame: regexp_matches(frame.method,
        'TCPTransport\.handleMessages|httpserver\.Request\.<init>|\.parseRequestLine\('))[1].method, '') = ''
        OR list_bool_or([contains(frame.method, 'UnicastServerRef.dispatch') FOR frame IN stackTrace])),
operations AS (
    SELECT process, 'reads from' AS kind, coalesce(nullif(eventHost, ''), address) AS target, duration_ns, stackTrace FROM reads
    UNION ALL SELECT process, 'writes to', coalesce(nullif(eventHost, ''), address), duration_ns, stackTrace FROM "jdk.SocketWrite"
    UNION ALL SELECT process, 'reads of', path, duration_ns, stackTrace FROM "jdk.FileRead" WHERE path IS NOT NULL
    UNION ALL SELECT process, 'writes of', path, duration_ns, stackTrace FROM "jdk.FileWrite"
    UNION ALL SELECT process, 'syncs of', path, duration_ns, stackTrace FROM "jdk.FileForce"),
targets AS (
    SELECT process, kind, if(kind LIKE '% of', NULL, target) AS peer, count(DISTINCT target) AS places,
           arg_max_null(target, duration_ns) AS target, count(*) AS count, sum(duration_ns) AS total_ns,
           max(duration_ns) AS longest_ns, mode(app_method(stackTrace)) AS site
    FROM operations
    GROUP BY process, kind, peer)
SELECT 'Slow I/O', process,
       if(total_ns >= greatest(1e9, span_ns / 4), least(75, 60 + 3 * log2(greatest(1, 4 * total_ns / span_ns))), 30),
       concat('Slow I/O: ', kind, ' ', coalesce(target, 'a standard stream'), if(places > 1, ' and other files', ''),
              ' took ', as_time(total_ns)),
       concat(count, ' were recorded, of ', as_time(total_ns / count), ' on average and up to ', as_time(longest_ns), '.',
              ' Most were under ' || site || '.'),
       if(kind LIKE '% of',
          'Check the disk or the network file system. Buffer small operations, sync less often, or move them off busy threads.',
          'Check the other end and the network. Batch or cache the calls, and set a timeout. ' ||
          'If this thread only waits for its next request, there is nothing to mend.')
FROM targets JOIN processes USING (process)
WHERE total_ns >= greatest(250e6, span_ns / 20);
