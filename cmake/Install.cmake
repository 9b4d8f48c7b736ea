# The component `engine` is the program in bin/ and its shared libraries in lib/, so that the two can be moved anywhere together.
# The C library is the only one that is left to the system.

set_target_properties(tightfit-engine PROPERTIES INSTALL_RPATH "$ORIGIN/../lib")
install(TARGETS tightfit-engine RUNTIME DESTINATION bin COMPONENT engine)
if(TIGHTFIT_LICENCES)
  install(DIRECTORY ${TIGHTFIT_LICENCES}/ DESTINATION licences COMPONENT engine)
endif()

install(CODE "set(CMAKE_OBJDUMP \"${CMAKE_OBJDUMP}\")" COMPONENT engine)
install(CODE [[
  set(root $ENV{DESTDIR}${CMAKE_INSTALL_PREFIX})
  # conda-forge's compiler adds its own lib/ to the search path of whatever it links.
  file(RPATH_SET FILE ${root}/bin/tightfit-engine NEW_RPATH "$ORIGIN/../lib")

  file(GET_RUNTIME_DEPENDENCIES
    EXECUTABLES $<TARGET_FILE:tightfit-engine>
    RESOLVED_DEPENDENCIES_VAR libraries
    PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|dl|m|mvec|pthread|rt)\\.so")
  file(MAKE_DIRECTORY ${root}/lib)
  foreach(library ${libraries})
    # A wheel holds no links, so each file takes the name that the loader asks for.
    get_filename_component(name ${library} NAME)
    file(COPY_FILE ${library} ${root}/lib/${name})
  endforeach()
]] COMPONENT engine)
