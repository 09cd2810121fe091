# Builds an unpatched llama.cpp tree the way Engram needs it: shared libraries with loadable back
# ends, plus its Jinja engine, which upstream neither builds alone nor installs.
# scripts/build-llama.sh drives this and caches the result.
cmake_minimum_required(VERSION 3.20)
project(engram_llama C CXX)

set(LLAMA_SOURCE "" CACHE PATH "The llama.cpp source tree")
option(JINJA_ONLY "Build only the Jinja engine, to go with a libllama from elsewhere" OFF)

set(BUILD_SHARED_LIBS ON)
set(CMAKE_INSTALL_LIBDIR lib)
set(GGML_BACKEND_DL ON CACHE BOOL "")
set(GGML_NATIVE OFF CACHE BOOL "")
set(GGML_CCACHE OFF CACHE BOOL "")
if(APPLE)
    set(CMAKE_INSTALL_RPATH "@loader_path")
else()
    set(CMAKE_INSTALL_RPATH "$ORIGIN")
endif()

# ggml refuses GGML_NATIVE for loadable back ends, so the compiler's own flag picks the
# instructions, and ggml's fixed defaults, which assume AVX2, are switched off.
foreach(feature SSE42 AVX AVX2 BMI2 FMA F16C)
    set(GGML_${feature} OFF CACHE BOOL "")
endforeach()

# GCC 12 takes _tile_loadconfig() to read 8 bytes and not 64, so it drops the rest of ggml's
# configuration, and the first product of quantised matrices crashes on a CPU with AMX.
include(CheckCCompilerFlag)
check_c_compiler_flag(-mno-amx-tile KNOWS_AMX)
if(KNOWS_AMX AND CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_C_COMPILER_VERSION VERSION_LESS 14)
    list(APPEND NATIVE_FLAG -mno-amx-tile -mno-amx-int8 -mno-amx-bf16)
endif()

if(NOT JINJA_ONLY)
    add_subdirectory("${LLAMA_SOURCE}" llama)
    target_compile_options(ggml-cpu PRIVATE ${NATIVE_FLAG})
endif()

file(GLOB jinja_sources "${LLAMA_SOURCE}/common/jinja/*.cpp")
add_library(llama-jinja STATIC ${jinja_sources}
    "${LLAMA_SOURCE}/common/json.cpp" "${LLAMA_SOURCE}/common/unicode.cpp")
target_include_directories(llama-jinja PRIVATE
    "${LLAMA_SOURCE}/common" "${LLAMA_SOURCE}/vendor" "${LLAMA_SOURCE}/ggml/include")
target_compile_features(llama-jinja PRIVATE cxx_std_17)
target_compile_options(llama-jinja PRIVATE -O1) # renders a few lines; -O3 triples the build
set_target_properties(llama-jinja PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)

install(TARGETS llama-jinja)
install(DIRECTORY "${LLAMA_SOURCE}/common/jinja" DESTINATION include/llama-common
    FILES_MATCHING PATTERN "*.h")
install(FILES "${LLAMA_SOURCE}/common/json.h" DESTINATION include/llama-common)
install(FILES "${LLAMA_SOURCE}/LICENSE" DESTINATION share/llama.cpp)
