
tightfit_layer(pjrt USES base ranks LIBRARIES $<BUILD_INTERFACE:pjrt_c_api> ${CMAKE_DL_LIBS})
target_include_directories(tightfit_pjrt SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
# Plugins must see the program's own _exit; crash_guard.cpp says why.
target_link_options(tightfit_pjrt INTERFACE LINKER:--export-dynamic-symbol=_exit)
