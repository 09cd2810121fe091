# engram_embed(TARGET FILE...) compiles files into a target, as src/base/embedded.h describes.
# The build runs this same script to write each one's source.
if(CMAKE_SCRIPT_MODE_FILE)
    file(READ "${file}" hex HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
    file(WRITE "${source}" "#include \"base/embedded.h\"
static const unsigned char bytes[] = {${bytes}};
const engram_embedded engram_embedded_${name} = {bytes, sizeof bytes};\n")
    return()
endif()

function(engram_embed target)
    foreach(file ${ARGN})
        get_filename_component(name "${file}" NAME)
        string(MAKE_C_IDENTIFIER "${name}" name)
        set(source "${PROJECT_BINARY_DIR}/embedded/${name}.c")
        add_custom_command(OUTPUT "${source}" DEPENDS "${file}" VERBATIM
            COMMAND "${CMAKE_COMMAND}" "-Dfile=${PROJECT_SOURCE_DIR}/${file}" "-Dsource=${source}"
                "-Dname=${name}" -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}")
        target_sources(${target} PRIVATE "${source}")
    endforeach()
endfunction()
