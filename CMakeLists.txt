cmake_minimum_required(VERSION 3.20)
project(engram VERSION 0.1.0 LANGUAGES C)

option(ENGRAM_DEVELOP "Also build the tests and benchmarks" OFF)
option(ENGRAM_VEC_ONLY "Build only libengram_vec, which needs neither llama.cpp nor SQLite" OFF)
option(ENGRAM_WERROR "Treat warnings as errors" OFF)
option(ENGRAM_SANITIZE "Build with ASan and UBSan, and build the fuzzers; needs Clang" OFF)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_OPTIMIZE_DEPENDENCIES ON) # a part need not wait for the parts below it to compile
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")

include(GNUInstallDirs)
find_package(Threads REQUIRED)

include_directories(include src)
add_compile_definitions(_GNU_SOURCE _DARWIN_C_SOURCE "ENGRAM_VERSION=\"${PROJECT_VERSION}\"")
# No fused multiply-adds unless written, so that every kernel rounds as the scalar one does.
add_compile_options(-ffp-contract=off -fno-math-errno
    -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wvla -Wundef
    -Wno-missing-field-initializers
    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>"
    "$<$<BOOL:${ENGRAM_WERROR}>:-Werror>")
if(ENGRAM_SANITIZE)
    set(ignored "${PROJECT_SOURCE_DIR}/cmake/sanitizers.ignore")
    add_compile_options(-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all
        -fno-omit-frame-pointer "-fsanitize-ignorelist=${ignored}"
        "-fsanitize-coverage-ignorelist=${ignored}")
    add_link_options(-fsanitize=address,undefined)
endif()

include(cmake/Part.cmake)
include(cmake/Library.cmake)
include(cmake/Vec.cmake)
if(ENGRAM_VEC_ONLY)
    return()
endif()

enable_language(CXX)
include(cmake/Embed.cmake)
include(cmake/Llama.cmake)
find_package(PkgConfig REQUIRED)
if(APPLE) # Homebrew keeps these apart from the system's older copies
    foreach(brew /opt/homebrew /usr/local)
        list(APPEND CMAKE_PREFIX_PATH "${brew}/opt/sqlite" "${brew}/opt/curl" "${brew}/opt/openssl"
            "${brew}/opt/libedit" "${brew}/opt/libpq")
    endforeach()
endif()
pkg_check_modules(sqlite3 REQUIRED QUIET IMPORTED_TARGET sqlite3>=3.37)
foreach(package libcurl jansson libxxhash libcrypto libutf8proc libmicrohttpd libedit libzip)
    pkg_check_modules(${package} REQUIRED QUIET IMPORTED_TARGET ${package})
endforeach()
pkg_check_modules(libpq REQUIRED QUIET IMPORTED_TARGET libpq>=14) # Engram loads it on demand
pkg_check_modules(libxml2 REQUIRED QUIET libxml-2.0>=2.9) # and this too
find_package(Iconv REQUIRED)

engram_part(base src/base engram_plain PkgConfig::libxxhash PkgConfig::libcrypto ${CMAKE_DL_LIBS})
engram_part(net src/net engram_base PkgConfig::libcurl)
engram_part(text src/text engram_base PkgConfig::jansson PkgConfig::libutf8proc Iconv::Iconv
    PkgConfig::libzip)
file(GLOB formats CONFIGURE_DEPENDS src/text/formats/*.c)
target_sources(engram_text PRIVATE ${formats})
target_include_directories(engram_text SYSTEM PRIVATE ${libxml2_INCLUDE_DIRS})
engram_part(kv src/kv engram_base engram_codes)
engram_part(exchange src/exchange engram_kv PkgConfig::jansson)
engram_part(fetch src/model/fetch engram_net engram_exchange llama::llama)
engram_part(model src/model engram_kv llama::jinja llama::llama ${CMAKE_DL_LIBS})
engram_part(sketch src/sketch engram_codes engram_kv)
engram_part(store src/store engram_net PkgConfig::sqlite3)
file(GLOB backends CONFIGURE_DEPENDS src/store/*/*.c)
target_sources(engram_store PRIVATE ${backends})
target_include_directories(engram_store SYSTEM PUBLIC ${libpq_INCLUDE_DIRS})
set_property(SOURCE src/store/postgres/libpq.c PROPERTY COMPILE_DEFINITIONS
    "ENGRAM_LIBPQ_FOLDER=\"${libpq_LIBDIR}\"")
engram_part(recall src/recall engram_text engram_sketch engram_store engram_vec)
engram_part(memory src/memory engram_recall engram_model engram_fetch)
engram_part(eval app/eval engram_text)
engram_part(proxy app/proxy engram_memory PkgConfig::libmicrohttpd)
engram_part(ops app/ops engram_memory engram_vec engram_exchange engram_eval engram_proxy)
engram_part(service app/service engram_ops)
engram_part(mcp app/mcp engram_service)
engram_part(http app/http engram_mcp PkgConfig::libmicrohttpd)
engram_part(cli app/cli engram_http PkgConfig::libedit)
engram_embed(engram_ops app/ops/records.json)
engram_embed(engram_http app/http/openapi.json app/web/page.html app/web/page.css app/web/page.js
    app/web/answers.js app/web/api.js app/web/documents.js app/web/search.js app/web/show.js
    app/web/tiers.js app/web/upload.js)
target_include_directories(engram_eval PUBLIC app)
target_include_directories(engram_proxy PUBLIC app)

# The public API is all in memory/; the linker takes what that needs from the parts below.
add_library(engram SHARED $<TARGET_OBJECTS:engram_memory>)
target_link_libraries(engram PRIVATE engram_memory)
set_target_properties(engram PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)

add_executable(engram_program app/main.c)
target_link_libraries(engram_program PRIVATE engram_cli)
set_target_properties(engram_program PROPERTIES OUTPUT_NAME engram)

if(APPLE)
    set(origin "@loader_path")
else()
    set(origin "$ORIGIN")
    target_link_options(engram PRIVATE LINKER:--exclude-libs,ALL)
endif()
file(RELATIVE_PATH bin_to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
set_target_properties(engram PROPERTIES INSTALL_RPATH "${origin}/engram")
set_target_properties(engram_program PROPERTIES INSTALL_RPATH "${origin}/${bin_to_lib}/engram")
install(TARGETS engram_program)
engram_install_library(engram engram "A persistent, searchable memory for local language models")
include(cmake/Manual.cmake)

add_executable(engram_launcher app/launcher/main.c)
add_custom_target(installable)
add_dependencies(installable engram engram_vec_shared engram_program manual)
add_custom_target(packageable)
add_dependencies(packageable installable engram_launcher llama_cpus)

if(ENGRAM_DEVELOP)
    enable_testing()
    add_subdirectory(tests)
    add_subdirectory(bench)
endif()
if(ENGRAM_SANITIZE)
    add_subdirectory(fuzz)
endif()
