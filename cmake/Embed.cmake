include_guard()

# Lets the sources of `target` include "embedded/<header>.hpp", which holds text files as string constants:
#
#   evinet_embed(evinet_report page kPageHtml templates/page.html kPageCss templates/page.css)
#
# The header is written while configuring, so linters find it without a build. Editing a file configures again.
function(evinet_embed target header)
  set(content "#pragma once\n#include <string_view>\n\nnamespace evinet::embedded {\n")
  while(ARGN)
    list(POP_FRONT ARGN constant path)
    file(READ ${path} text)
    string(APPEND content "inline constexpr std::string_view ${constant} = R\"embedded(${text})embedded\";\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  endwhile()
  file(CONFIGURE OUTPUT embedded/${header}.hpp CONTENT "@content@}\n" @ONLY)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()
