# libengram_vec, which links to nothing but the C library.

# What it takes from base/: the files that use no other library.
set(plain_sources buffer.c cpu.c error.c file.c options.c pages.c parallel.c utf8.c worker.c)
list(TRANSFORM plain_sources PREPEND "${PROJECT_SOURCE_DIR}/src/base/")
add_library(engram_plain STATIC ${plain_sources})
target_link_libraries(engram_plain PUBLIC Threads::Threads m)

engram_part(codes src/vec engram_plain)
engram_part(vec src/vec/index engram_codes)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
target_include_directories(engram_vec SYSTEM PRIVATE "${XXHASH_INCLUDE_DIR}")

add_library(engram_vec_shared SHARED $<TARGET_OBJECTS:engram_vec>)
target_link_libraries(engram_vec_shared PRIVATE engram_codes)
set_target_properties(engram_vec_shared PROPERTIES
    OUTPUT_NAME engram_vec VERSION ${PROJECT_VERSION} SOVERSION 0)

engram_install_library(engram_vec_shared engram_vec "Nearest neighbours at 4 bits a dimension")
install(FILES include/engram.h include/engram_vec.h TYPE INCLUDE)
install(FILES README.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC)
