-- Form: How the JIT compiler is set up
SELECT threadCount AS "Compiler Threads",
       dynamicCompilerThreadCount AS "Dynamic Thread Count",
       tieredCompilation AS "Tiered Compilation"
FROM "jdk.CompilerConfiguration"
ORDER BY startTime DESC
LIMIT 1;
