find_package(utf8proc REQUIRED)
find_package(PCRE2 REQUIRED COMPONENTS 8BIT)
find_package(sentencepiece REQUIRED)

tightfit_layer(text USES base LIBRARIES simdjson::simdjson utf8proc::utf8proc PCRE2::8BIT sentencepiece)
target_compile_definitions(tightfit_text PRIVATE PCRE2_CODE_UNIT_WIDTH=8)
