-- What the checks in findings/ start from.
CREATE MACRO as_time(ns) AS CASE WHEN ns >= 1e9 THEN printf('%.1f s', ns / 1e9) ELSE printf('%.0f ms', ns / 1e6) END;
CREATE MACRO as_size(bytes) AS CASE WHEN bytes >= 2 ** 30 THEN printf('%.1f GB', bytes / 2 ** 30)
                                    WHEN bytes >= 2 ** 20 THEN printf('%.1f MB', bytes / 2 ** 20)
                                    ELSE printf('%.1f kB', bytes / 1024) END;
CREATE MACRO as_share(share) AS printf('%.0f%%', 100 * share::DOUBLE);
CREATE MACRO as_clock(instant) AS strftime(instant::TIMESTAMP, '%H:%M:%S UTC');

CREATE TABLE counted AS
SELECT process, eventType, count(*) AS count,
       min(epoch_ns(startTime)::HUGEINT + coalesce(duration_ns, 0)) AS first_ns,
       max(epoch_ns(startTime)::HUGEINT + coalesce(duration_ns, 0)) AS last_ns,
       min(concat_ws(', ', host, 'pid ' || pid, parse_filename(file))) AS label
FROM jfr_table(-1)
GROUP BY process, eventType;

-- A rate over less than a second would say little.
CREATE TABLE processes AS
SELECT process, min(label) AS label, sum(count) AS events, min(first_ns) AS first_ns, max(last_ns) AS last_ns,
       greatest(max(last_ns) - min(first_ns), 1e9) AS span_ns
FROM counted
GROUP BY process;

CREATE TABLE settings AS
SELECT DISTINCT process, eventType, name, value FROM "jdk.ActiveSetting" WHERE name IN ('enabled', 'period');

-- A score of 50 or more is a warning. A cause, such as a leak, scores above its symptoms, such as pauses.
CREATE TABLE findings (topic VARCHAR, process BIGINT, score DOUBLE, title VARCHAR, evidence VARCHAR, advice VARCHAR);

-- A process could be checked if it has `least` events of one of the types. Where that is 0, events are written only
-- if something is amiss, and it is enough that the type was switched on.
CREATE TABLE topics AS
FROM (VALUES
    (1, 'Long pauses', ['jdk.GarbageCollection'], 0, ''),
    (2, 'Growing heap', ['jdk.GCHeapSummary'], 8, 'four collections'),
    (3, 'Contended locks', ['jdk.JavaMonitorEnter', 'jdk.ThreadPark'], 0, ''),
    (4, 'Hot methods', ['jdk.ExecutionSample', 'jdk.CPUTimeSample'], 20, '20 samples'),
    (5, 'Slow I/O', ['jdk.FileRead', 'jdk.FileWrite', 'jdk.SocketRead', 'jdk.SocketWrite'], 0, ''),
    (6, 'Exception storms', ['jdk.ExceptionStatistics', 'jdk.JavaExceptionThrow'], 2, 'two readings'),
    (7, 'CPU throttling', ['jdk.ContainerCPUThrottling'], 2, 'two readings, from a container'),
    (8, 'Lost events', ['jdk.DataLoss'], 0, '')
) AS topics(place, topic, types, least, need);
