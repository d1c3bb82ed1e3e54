# What `cmake --install` lays out: the program, the library, the headers and the package that find_package(Evinet)
# reads. A wheel holds the first two and the extension, in the folders that pyproject.toml names. cuda/ installs its
# plug-in beside the library.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# Everything finds the library by a relative path, so the installed tree can be moved.
file(RELATIVE_PATH program_to_library ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(evinet_cli PROPERTIES INSTALL_RPATH "$ORIGIN/${program_to_library}")
install(TARGETS evinet_cli)
install(TARGETS evinet EXPORT EvinetTargets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})

if(SKBUILD)
  set_target_properties(evinet_python PROPERTIES INSTALL_RPATH "$ORIGIN/lib")
  install(TARGETS evinet_python LIBRARY DESTINATION evinet)
else()
  set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Evinet)
  install(DIRECTORY include/evinet TYPE INCLUDE)
  install(EXPORT EvinetTargets NAMESPACE Evinet:: FILE EvinetConfig.cmake DESTINATION ${package_dir})
  # A program written for one version compiles against every later one.
  write_basic_package_version_file(${PROJECT_BINARY_DIR}/EvinetConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
  install(FILES ${PROJECT_BINARY_DIR}/EvinetConfigVersion.cmake DESTINATION ${package_dir})
endif()
