# The parts of the benchmarks that need Engram's insides, or llama.cpp by itself. run.py drives them.
foreach(name decoding distortion embed excerpt floor likelihood mean_keys replying throughput tile trials)
    add_executable(${name} ${name}.c tool.c)
    target_link_libraries(${name} PRIVATE engram_memory)
endforeach()
add_executable(gates gates.c tool.c)
target_link_libraries(gates PRIVATE engram_memory PkgConfig::libpq)

# What libengram_vec is measured against. It runs only where it is built, so it may use all the CPU.
include(CheckCCompilerFlag)
check_c_compiler_flag(-march=native ENGRAM_HAS_MARCH_NATIVE)
add_library(vec_baselines SHARED vec/baselines.c)
target_compile_options(vec_baselines PRIVATE $<$<BOOL:${ENGRAM_HAS_MARCH_NATIVE}>:-march=native>)

# Gives the KV from which paper/ measures the ENGRAM paper's claims.
add_executable(paper_dump paper/dump.c)
target_link_libraries(paper_dump PRIVATE engram_model)

# What packages.py holds the Python package to.
add_executable(searching searching.c)
target_link_libraries(searching PRIVATE engram)
set_property(TARGET searching PROPERTY LINKER_LANGUAGE CXX) # for the sanitizers' C++ runtime
