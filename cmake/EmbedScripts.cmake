# cmake -DFOLDER=... -DOUTPUT=... -P EmbedScripts.cmake: writes the definition of io::blender_scripts().

file(GLOB scripts RELATIVE ${FOLDER} ${FOLDER}/exchange/*.py ${FOLDER}/scene/*.py)
set(index 0)
foreach(script IN LISTS scripts)
  file(READ ${FOLDER}/${script} hex HEX)
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," letters "${hex}") # not a string literal, whose length MSVC limits
  string(APPEND texts "const char script_${index}[] = {${letters}};\n")
  string(APPEND entries "    {\"${script}\", {script_${index}, sizeof script_${index}}},\n")
  math(EXPR index "${index} + 1")
endforeach()

file(WRITE ${OUTPUT} "#include \"io/blender/scripts.hpp\"
namespace bw::io {
namespace {
${texts}const BlenderScript all_scripts[] = {
${entries}};
}
std::span<const BlenderScript> blender_scripts() { return all_scripts; }
}
")
