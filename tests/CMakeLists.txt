pkg_check_modules(cmocka REQUIRED QUIET IMPORTED_TARGET cmocka)

# The tests that also run against a second llama.cpp.
add_custom_target(state_tests)

# unit/test_PART_SUBJECT.c is one program, linked with that part and those below it.
file(GLOB tests CONFIGURE_DEPENDS unit/test_*.c)
foreach(source ${tests})
    get_filename_component(name "${source}" NAME_WE)
    string(REGEX REPLACE "^test_([a-z]+).*" "\\1" part "${name}")
    add_executable(${name} "${source}")
    target_link_libraries(${name} PRIVATE engram_${part} test_support)
    add_test(NAME ${name} COMMAND ${name})
    if(name MATCHES "^test_memory_(state|architectures)")
        add_dependencies(state_tests ${name})
        set_property(TEST ${name} PROPERTY LABELS state)
    endif()
endforeach()

add_library(test_support STATIC unit/support.c unit/support_place.c)
target_link_libraries(test_support PUBLIC engram_base PkgConfig::cmocka PkgConfig::libpq)
target_compile_definitions(test_support PUBLIC "GOLDEN_DIR=\"${CMAKE_CURRENT_SOURCE_DIR}/golden\"")

# The AVX-512 kernel once more, on SIMDe's portable intrinsics, so that any machine checks its logic.
find_path(SIMDE_INCLUDE_DIR simde/x86/avx512.h REQUIRED)
target_sources(test_vec_kernels PRIVATE unit/emulated_avx512.c)
target_include_directories(test_vec_kernels SYSTEM PRIVATE "${SIMDE_INCLUDE_DIR}")
set_property(SOURCE unit/emulated_avx512.c PROPERTY COMPILE_OPTIONS -Wno-psabi -O1)

# test_platforms.py runs this, and builds it for other machines.
add_executable(vec_digest programs/vec_digest.c)
target_link_libraries(vec_digest PRIVATE engram_vec)

# test_faults.py preloads this into the program. A sanitizer would want the same functions.
if(CMAKE_SYSTEM_NAME STREQUAL Linux AND NOT ENGRAM_SANITIZE)
    add_library(saboteur MODULE saboteur/disk.c saboteur/heap.c saboteur/orders.c)
    # Ubuntu fortifies by default, which defines some of the functions in their headers.
    target_compile_options(saboteur PRIVATE -fno-builtin -U_FORTIFY_SOURCE)
    target_link_libraries(saboteur PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
endif()
