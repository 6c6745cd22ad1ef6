-- Form: What the JIT compiler has done since the JVM started
SELECT compileCount AS "Compiled Methods",
       peakTimeSpent_ns AS "Peak Time (ns)",
       totalTimeSpent_ns AS "Total Time (ns)",
       bailoutCount AS "Bailouts",
       osrCompileCount AS "OSR Compilations",
       standardCompileCount AS "Standard Compilations",
       osrBytesCompiled AS "OSR Bytecode (bytes)",
       standardBytesCompiled AS "Standard Bytecode (bytes)",
       nmethodsSize AS "Result Size (bytes)",
       nmethodCodeSize AS "Result Code Size (bytes)"
FROM "jdk.CompilerStatistics"
ORDER BY startTime DESC
LIMIT 1;
