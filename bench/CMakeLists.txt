# The parts of the benchmarks that need Engram's insides, or llama.cpp by itself. run.py drives them.
foreach(name excerpt floor likelihood throughput)
    add_executable(${name} ${name}.c tool.c)
    target_link_libraries(${name} PRIVATE engram_memory)
endforeach()
