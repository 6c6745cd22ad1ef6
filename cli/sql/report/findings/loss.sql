-- Any loss is a warning, since the other figures are then too low.
INSERT INTO findings
SELECT 'Lost events', process, 60,
       concat('Lost events: the recorder dropped ', as_size(sum(amount))),
       concat('It did so ', count(*), ' times, first at ', as_clock(min(startTime)), '. Counts and sums in this report may be too low.'),
       'Give the recorder more memory (memorysize), or record less: raise thresholds and switch off the busiest ' ||
       'types, which `jfrc view events-by-count` shows.'
FROM "jdk.DataLoss"
GROUP BY process;
