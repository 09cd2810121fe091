# fuzz_PART_SUBJECT.c is one libFuzzer program; seeds/PART_SUBJECT, if present, starts it off.
file(GLOB fuzzers CONFIGURE_DEPENDS fuzz_*.c)
foreach(source ${fuzzers})
    get_filename_component(name "${source}" NAME_WE)
    string(REGEX REPLACE "^fuzz_([a-z]+).*" "\\1" part "${name}")
    add_executable(${name} "${source}")
    target_link_libraries(${name} PRIVATE engram_${part})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endforeach()
