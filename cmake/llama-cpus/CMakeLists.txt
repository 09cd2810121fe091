# Builds llama.cpp's back end for each family of CPUs, to go with the libraries that cmake/llama made
# of the same tree. scripts/build-llama.sh --cpus drives this, and names the targets.
cmake_minimum_required(VERSION 3.20)
project(engram_llama_cpus C CXX)

set(LLAMA_SOURCE "" CACHE PATH "The llama.cpp source tree")

set(BUILD_SHARED_LIBS ON)
set(GGML_BACKEND_DL ON CACHE BOOL "")
set(GGML_CPU_ALL_VARIANTS ON CACHE BOOL "")
set(GGML_NATIVE OFF CACHE BOOL "")
set(GGML_CCACHE OFF CACHE BOOL "")
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_INSTALL_RPATH "$ORIGIN")

add_subdirectory("${LLAMA_SOURCE}" llama)
target_compile_options(ggml-base PRIVATE -O0) # this copy is only linked against
