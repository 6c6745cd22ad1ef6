foreach(folder format constants reader archive recorder blackbox trigger runtime emit sampler import api)
    add_subdirectory(${folder})
endforeach()
