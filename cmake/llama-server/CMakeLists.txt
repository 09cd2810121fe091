# Builds llama-server from an unpatched llama.cpp tree, on the libraries that cmake/llama made of the
# same tree. Only the tests and benchmarks use it. scripts/build-llama.sh --server drives this.
cmake_minimum_required(VERSION 3.20)
project(engram_llama_server C CXX)

set(LLAMA_SOURCE "" CACHE PATH "The llama.cpp source tree")
set(LLAMA_PREFIX "" CACHE PATH "Where its libraries are installed")

foreach(name llama ggml ggml-base)
    find_library(path_of_${name} ${name} PATHS "${LLAMA_PREFIX}/lib" NO_DEFAULT_PATH REQUIRED)
    add_library(${name} SHARED IMPORTED)
    set_target_properties(${name} PROPERTIES IMPORTED_LOCATION "${path_of_${name}}")
    target_include_directories(${name} INTERFACE "${LLAMA_PREFIX}/include")
endforeach()
target_link_libraries(ggml INTERFACE ggml-base)
target_link_libraries(llama INTERFACE ggml)

# What llama.cpp's own top level would have set. Its web page is left out, since that is a download.
set(PROJECT_SOURCE_DIR "${LLAMA_SOURCE}")
set(LLAMA_BUILD_COMMON ON)
set(LLAMA_SUBPROCESS ON)
set(LLAMA_BUILD_UI OFF)
set(LLAMA_USE_PREBUILT_UI OFF)
set(LLAMA_BUILD_NUMBER 0)
set(LLAMA_BUILD_COMMIT unknown)
set(LLAMA_VERSION 0.0.0)
set(LLAMA_VERSION_BASE 0.0.0)
set(LLAMA_VERSION_MAJOR 0)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_OPTIMIZE_DEPENDENCIES ON)
function(llama_add_compile_flags)
endfunction()
include("${LLAMA_SOURCE}/cmake/license.cmake")

# The model's work is all in those libraries, and more than this would double the build.
add_compile_options(-O1)
add_compile_definitions(NDEBUG)
foreach(folder vendor common tools/mtmd tools/ui tools/server)
    add_subdirectory("${LLAMA_SOURCE}/${folder}" "${folder}" EXCLUDE_FROM_ALL)
endforeach()
target_compile_options(mtmd PRIVATE -O0) # no test has a model for images
set_target_properties(llama-server PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}")

# Their files are many, and each would parse and instantiate the same large headers.
set_target_properties(llama-common mtmd server-context llama-server-impl PROPERTIES
    UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 26)
file(GLOB apart "${LLAMA_SOURCE}/common/json.cpp" "${LLAMA_SOURCE}/tools/mtmd/mtmd-helper*.cpp")
set_source_files_properties(${apart} TARGET_DIRECTORY llama-common mtmd
    PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
