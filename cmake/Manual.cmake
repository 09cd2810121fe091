# The man page and the shells' completions, which app/manual fills in from the commands' tables.

file(GLOB manual_sources CONFIGURE_DEPENDS app/manual/*.c)
add_executable(engram_manual ${manual_sources})
target_link_libraries(engram_manual PRIVATE engram_cli)

function(engram_fill_in template destination name)
    set(input "${PROJECT_SOURCE_DIR}/packaging/${template}")
    add_custom_command(OUTPUT ${template} COMMAND engram_manual < "${input}" > ${template}
        DEPENDS engram_manual "${input}" VERBATIM)
    install(FILES "${PROJECT_BINARY_DIR}/${template}" DESTINATION "${destination}" RENAME ${name})
endfunction()

engram_fill_in(engram.1 "${CMAKE_INSTALL_MANDIR}/man1" engram.1)
engram_fill_in(engram.bash "${CMAKE_INSTALL_DATADIR}/bash-completion/completions" engram)
engram_fill_in(engram.zsh "${CMAKE_INSTALL_DATADIR}/zsh/site-functions" _engram)
add_custom_target(manual ALL DEPENDS engram.1 engram.bash engram.zsh)
