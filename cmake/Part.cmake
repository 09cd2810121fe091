# engram_part(NAME FOLDER [LIBRARY...]) makes the static library engram_NAME from those files of a
# folder that are not in plain_sources.
# Only files named for an instruction set may use it; they are chosen at run time.
function(engram_part name folder)
    file(GLOB sources CONFIGURE_DEPENDS "${folder}/*.c" "${folder}/*.cpp")
    list(REMOVE_ITEM sources ${plain_sources})
    if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
        list(FILTER sources EXCLUDE REGEX "_(avx2|avx512)\\.c$")
    endif()
    if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
        list(FILTER sources EXCLUDE REGEX "_neon\\.c$")
    endif()
    foreach(source ${sources})
        if(source MATCHES "_avx2\\.c$")
            set_property(SOURCE "${source}" PROPERTY COMPILE_OPTIONS -mavx2 -mfma -mf16c)
        elseif(source MATCHES "_avx512\\.c$")
            set_property(SOURCE "${source}" PROPERTY COMPILE_OPTIONS
                -mavx512f -mavx512bw -mavx512vnni)
        endif()
    endforeach()
    add_library(engram_${name} STATIC ${sources})
    target_link_libraries(engram_${name} PUBLIC ${ARGN})
endfunction()
