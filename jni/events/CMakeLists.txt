target_sources(jfrc_objects PRIVATE events.c unrecorded.c)
foreach(folder source gc heap threads vm periodic merge)
    add_subdirectory(${folder})
endforeach()
