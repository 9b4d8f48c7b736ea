# The component `library` is what find_package(tightfit) needs: the public headers, and each layer as a static library.

include(CMakePackageConfigHelpers)

get_property(layers GLOBAL PROPERTY TIGHTFIT_LAYERS)
list(REMOVE_ITEM layers tightfit_reference)
set_target_properties(tightfit_api PROPERTIES EXPORT_NAME tightfit)
target_compile_features(tightfit_api PUBLIC cxx_std_20)
# The system's own libstdc++ may be older than the one that the layers were compiled for.
find_library(TIGHTFIT_STDCXX libstdc++.so.6 REQUIRED)
target_link_libraries(tightfit_api INTERFACE $<INSTALL_INTERFACE:${TIGHTFIT_STDCXX}>)

install(TARGETS ${layers} EXPORT tightfit ARCHIVE DESTINATION lib COMPONENT library INCLUDES DESTINATION include)
install(DIRECTORY include/tightfit DESTINATION include COMPONENT library)
install(EXPORT tightfit NAMESPACE tightfit:: FILE tightfit-targets.cmake DESTINATION lib/cmake/tightfit COMPONENT library)

configure_file(cmake/tightfit-config.cmake.in tightfit-config.cmake @ONLY)
write_basic_package_version_file(tightfit-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/tightfit-config.cmake ${PROJECT_BINARY_DIR}/tightfit-config-version.cmake
        DESTINATION lib/cmake/tightfit COMPONENT library)
