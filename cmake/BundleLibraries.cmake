# cmake -DLIBRARY=FILE -DNAME=SONAME -DFOLDER=DIR -DLIST=FILE -P BundleLibraries.cmake
#
# Puts a shared library and all that it needs, but for glibc, into one folder, under the names that the loader asks for.
# LIST says where each came from, for packaging/licences.py.
file(GET_RUNTIME_DEPENDENCIES LIBRARIES ${LIBRARY} RESOLVED_DEPENDENCIES_VAR needs
     PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|dl|m|pthread|rt)\\.so")
file(REMOVE_RECURSE ${FOLDER} ${LIST})
file(MAKE_DIRECTORY ${FOLDER})

function(bundle library name)
  file(REAL_PATH ${library} real)
  file(CREATE_LINK ${real} ${FOLDER}/${name} COPY_ON_ERROR)
  file(APPEND ${LIST} "${name}=${real}\n")
endfunction()

bundle(${LIBRARY} ${NAME})
foreach(need IN LISTS needs)
  cmake_path(GET need FILENAME name)
  bundle(${need} ${name})
endforeach()
