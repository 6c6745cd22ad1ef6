-- Form: How the heap is set up
SELECT initialSize AS "Initial Size (bytes)",
       minSize AS "Minimum Size (bytes)",
       maxSize AS "Maximum Size (bytes)",
       usesCompressedOops AS "Compressed Oops",
       compressedOopsMode AS "Compressed Oops Mode"
FROM "jdk.GCHeapConfiguration"
ORDER BY startTime DESC
LIMIT 1;
