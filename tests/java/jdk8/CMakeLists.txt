# The classes of the tests, from several folders, as JDK 8 can run them.
set(tests ${PROJECT_BINARY_DIR}/tests)
set(folders ${tests}/java/classes ${tests}/periodic/classes ${tests}/attach/classes ${tests}/blackbox/classes ${tests}/trace/classes)
set(samples Check PeriodicTest Workload Victim TraceTest)
foreach(folder sample IN ZIP_LISTS folders samples)
    list(APPEND inputs ${folder}/${sample}.class)
endforeach()
include(../FindJdks.cmake)
if(jdk_8)
    set(tools ${CMAKE_CURRENT_SOURCE_DIR}/Backport.java ${CMAKE_CURRENT_SOURCE_DIR}/Since9.java)
    file(MAKE_DIRECTORY ${classes_8})
    add_custom_command(OUTPUT ${classes_8}/Check.class DEPENDS ${tools} ${inputs} VERBATIM
        COMMAND ${jdk_8}/bin/javac -J-XX:TieredStopAtLevel=1 -nowarn -XDignore.symbol.file -d ${classes_8} ${tools}
        COMMAND ${jdk_8}/bin/java -XX:TieredStopAtLevel=1 -cp ${classes_8} Backport ${classes_8} ${folders})
    add_custom_target(jdk8_tests ALL DEPENDS ${classes_8}/Check.class)
    add_dependencies(jdk8_tests java_tests periodic_tests attach_classes blackbox_java_tests trace_tests)
endif()
