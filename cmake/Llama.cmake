# Provides llama::llama and llama::jinja.
#
# llama.cpp's libraries and back ends are copied to lib/engram, in the build tree and when
# installed. Engram loads back ends from that folder and no other.

set(ENGRAM_LLAMA_SOURCE "" CACHE PATH "A llama.cpp source tree to build instead of the pinned one")
set(ENGRAM_LLAMA_PREFIX "" CACHE PATH "An installed llama.cpp to use instead of building one")

if(GGML_CUDA AND NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT ENGRAM_LLAMA_PREFIX)
    include(cmake/Cuda.cmake)
    engram_find_gpus(CMAKE_CUDA_ARCHITECTURES)
endif()

set(llama_options "")
foreach(name GGML_CUDA GGML_METAL GGML_VULKAN GGML_OPENMP CMAKE_CUDA_ARCHITECTURES)
    if(DEFINED ${name})
        string(REPLACE ";" "\\;" value "${${name}}")
        list(APPEND llama_options "-D${name}=${value}")
    endif()
endforeach()
if(ENGRAM_LLAMA_PREFIX)
    set(llama_options --jinja)
endif()

# llama.cpp is built by the system's compiler, whichever one builds Engram, so all builds share it.
set(llama_script "${PROJECT_SOURCE_DIR}/scripts/build-llama.sh")
set(build_llama "${CMAKE_COMMAND}" -E env --unset=CC --unset=CXX --unset=MAKEFLAGS
    "LLAMA_SOURCE=${ENGRAM_LLAMA_SOURCE}" "${llama_script}")
execute_process(COMMAND ${build_llama} ${llama_options}
    OUTPUT_VARIABLE llama_built OUTPUT_STRIP_TRAILING_WHITESPACE
    COMMAND_ERROR_IS_FATAL ANY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
    "${llama_script}" "${PROJECT_SOURCE_DIR}/cmake/llama/CMakeLists.txt")

# The back ends that a package has in place of this machine's.
if(ENGRAM_LLAMA_PREFIX)
    add_custom_target(llama_cpus VERBATIM
        COMMAND echo "A package cannot be made with ENGRAM_LLAMA_PREFIX." COMMAND false)
else()
    add_custom_target(llama_cpus VERBATIM USES_TERMINAL
        COMMAND ${build_llama} --cpus "${PROJECT_BINARY_DIR}/cpus" ${llama_options})
endif()

set(llama_prefix "${llama_built}")
if(ENGRAM_LLAMA_PREFIX)
    set(llama_prefix "${ENGRAM_LLAMA_PREFIX}")
endif()
if(NOT EXISTS "${llama_prefix}/include/llama.h")
    message(FATAL_ERROR "${llama_prefix} has no include/llama.h")
endif()

set(llama_runtime "${PROJECT_BINARY_DIR}/lib/engram")
set(llama_include "${llama_prefix}/include")
if(NOT llama_prefix STREQUAL ENGRAM_LLAMA_COPIED)
    file(REMOVE_RECURSE "${llama_runtime}" "${PROJECT_BINARY_DIR}/include/llama")
    set(ENGRAM_LLAMA_COPIED "${llama_prefix}" CACHE INTERNAL "")
endif()
file(GLOB llama_files "${llama_prefix}/lib*/libllama.*" "${llama_prefix}/lib*/libggml*"
    "${llama_prefix}/bin/libggml-*")
file(COPY ${llama_files} DESTINATION "${llama_runtime}")

# A prefix may hold its own curl, OpenSSL and iconv, so it is put on no search path.
if(ENGRAM_LLAMA_PREFIX)
    file(GLOB headers "${llama_include}/llama.h" "${llama_include}/ggml*.h"
        "${llama_include}/gguf.h")
    set(llama_include "${PROJECT_BINARY_DIR}/include/llama")
    file(COPY ${headers} DESTINATION "${llama_include}")
    # conda-forge's back ends look for these beside themselves.
    foreach(name mkl omp gomp iomp vulkan)
        file(GLOB companions "${llama_prefix}/lib/lib${name}*")
        foreach(companion ${companions})
            get_filename_component(file "${companion}" NAME)
            file(CREATE_LINK "${companion}" "${llama_runtime}/${file}" SYMBOLIC)
        endforeach()
    endforeach()
endif()

add_library(llama::llama INTERFACE IMPORTED)
target_include_directories(llama::llama INTERFACE "${llama_include}")
foreach(name llama ggml ggml-base)
    target_link_libraries(llama::llama INTERFACE
        "${llama_runtime}/lib${name}${CMAKE_SHARED_LIBRARY_SUFFIX}")
endforeach()

# What b9222 lacks, and Engram can do without.
file(STRINGS "${llama_include}/llama.h" limits_outputs REGEX " n_outputs_max;")
if(limits_outputs)
    target_compile_definitions(llama::llama INTERFACE ENGRAM_LLAMA_HAS_N_OUTPUTS_MAX)
endif()

add_library(llama::jinja INTERFACE IMPORTED)
target_include_directories(llama::jinja INTERFACE "${llama_built}/include/llama-common")
target_link_libraries(llama::jinja INTERFACE "${llama_built}/lib/libllama-jinja.a" llama::llama)

install(DIRECTORY "${llama_runtime}" DESTINATION "${CMAKE_INSTALL_LIBDIR}" USE_SOURCE_PERMISSIONS)
install(FILES "${llama_built}/share/llama.cpp/LICENSE" DESTINATION "${CMAKE_INSTALL_DOCDIR}"
    RENAME LICENSE.llama.cpp)
