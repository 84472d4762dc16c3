# cmake -DPAGE=folder -DOUT=file -P EmbedPage.cmake
# Puts the report page's style and scripts into its markup, and writes that as a list of bytes: MSVC refuses a string
# literal of this length. The markup names each file as <link href="NAME"> or <script src="NAME">.

file(READ ${PAGE}/page.html page)
string(REGEX MATCHALL "<link rel=\"stylesheet\" href=\"[^\"]+\">|<script src=\"[^\"]+\"></script>" tags "${page}")
foreach(tag IN LISTS tags)
  string(REGEX MATCH "[a-z_]+\\.(css|js)" name "${tag}")
  file(READ ${PAGE}/${name} content)
  if(name MATCHES "css$")
    string(REPLACE "${tag}" "<style>\n${content}</style>" page "${page}")
  else()
    string(REPLACE "${tag}" "<script>\n${content}</script>" page "${page}")
  endif()
endforeach()

string(HEX "${page}" digits)
string(REGEX REPLACE "(................................)" "\\1\n" digits "${digits}")
string(REGEX REPLACE "([0-9a-f][0-9a-f])" "0x\\1," bytes "${digits}")
file(WRITE ${OUT} "${bytes}\n")
