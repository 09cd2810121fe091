# engram_install_library(TARGET NAME DESCRIPTION) installs a shared library, for pkg-config as NAME
# and for find_package(engram) as engram::NAME. Both files hold wherever the prefix is moved.

set(engram_cmake_dir "${CMAKE_INSTALL_LIBDIR}/cmake/engram")

function(engram_install_library target name description)
    set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
    install(TARGETS ${target} EXPORT engram INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")

    cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR
        BASE_DIRECTORY "${CMAKE_INSTALL_FULL_LIBDIR}" OUTPUT_VARIABLE lib_to_include)
    configure_file("${PROJECT_SOURCE_DIR}/packaging/library.pc.in" ${name}.pc @ONLY)
    install(FILES "${PROJECT_BINARY_DIR}/${name}.pc"
        DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
endfunction()

include(CMakePackageConfigHelpers)
write_basic_package_version_file(engram-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES "${PROJECT_BINARY_DIR}/engram-config-version.cmake" DESTINATION "${engram_cmake_dir}")
install(EXPORT engram FILE engram-config.cmake NAMESPACE engram:: DESTINATION "${engram_cmake_dir}")
