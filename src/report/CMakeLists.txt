include(${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
find_path(MUSTACHE_INCLUDE_DIR kainjow/mustache.hpp REQUIRED)

evinet_module(report)
target_include_directories(evinet_report SYSTEM PRIVATE ${MUSTACHE_INCLUDE_DIR})
evinet_embed(evinet_report page kPageHtml templates/page.html kPageCss templates/page.css)
