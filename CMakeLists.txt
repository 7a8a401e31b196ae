# Gives logctl::logctl, a static library, to a project that uses add_subdirectory or FetchContent.
cmake_minimum_required(VERSION 3.16)
project(logctl C)

add_library(logctl STATIC)
add_library(logctl::logctl ALIAS logctl)
set_target_properties(logctl PROPERTIES C_STANDARD 11 C_EXTENSIONS ON POSITION_INDEPENDENT_CODE ON
  C_VISIBILITY_PRESET hidden UNITY_BUILD OFF)

if(EXISTS "${PROJECT_SOURCE_DIR}/logctl.c")
  # The drop-in archive. prefix.h renames the symbols of LMDB and zstd, so you may link your own too.
  set(others "${PROJECT_SOURCE_DIR}/third_party")
  file(GLOB_RECURSE other_sources "${others}/*.c")
  target_sources(logctl PRIVATE logctl.c ${other_sources})
  target_include_directories(logctl BEFORE PUBLIC "${PROJECT_SOURCE_DIR}"
    PRIVATE "${others}/lmdb" "${others}/xxhash" "${others}/zstd")
  target_compile_options(logctl PRIVATE "$<IF:$<BOOL:${MSVC}>,/FI,-include>${others}/prefix.h")
  if(APPLE) # where fsync stops at the drive's cache
    set_source_files_properties("${others}/lmdb/mdb.c" PROPERTIES COMPILE_DEFINITIONS fsync=lc_os_sync)
  endif()
else()
  # A git checkout, which holds no dependency and so takes the system's.
  find_package(Python3 3.9 REQUIRED)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS codec/*.[ch] codec/*.txt store/*.[ch] replay/*.[ch])
  add_custom_command(OUTPUT logctl.c DEPENDS packaging/amalgamate.py meson.build ${sources} VERBATIM
    COMMAND Python3::Interpreter "${PROJECT_SOURCE_DIR}/packaging/amalgamate.py" logctl.c)
  target_sources(logctl PRIVATE "${PROJECT_BINARY_DIR}/logctl.c")
  target_include_directories(logctl PUBLIC include)
  foreach(name lmdb zstd xxhash)
    string(TOUPPER "LOGCTL_${name}" found)
    find_path(${found}_INCLUDE_DIR ${name}.h)
    target_include_directories(logctl PRIVATE "${${found}_INCLUDE_DIR}")
    if(NOT name STREQUAL xxhash)
      find_library(${found}_LIBRARY ${name})
      target_link_libraries(logctl PRIVATE "${${found}_LIBRARY}")
    endif()
  endforeach()
  file(STRINGS "${LOGCTL_LMDB_INCLUDE_DIR}/lmdb.h" is_old REGEX "MDB_VERSION_PATCH[ \t]+([12]?[0-9]|3[0-3])$")
  if(APPLE AND is_old)
    message(FATAL_ERROR "on macOS, logctl needs LMDB 0.9.34 or later, or its own drop-in archive")
  endif()
endif()

# Your project's warnings are not meant for this code. It is right without the options for floats,
# but under -ffast-math Clang would not vectorise it.
if(NOT MSVC)
  target_compile_options(logctl PRIVATE -w -fno-fast-math -ffp-contract=off)
elseif(CMAKE_C_COMPILER_ID STREQUAL Clang)
  target_compile_options(logctl PRIVATE /w /fp:precise /clang:-ffp-contract=off)
else()
  target_compile_options(logctl PRIVATE /w /fp:precise /utf-8 /experimental:c11atomics)
endif()
if(MINGW AND CMAKE_C_COMPILER_ID STREQUAL GNU)
  target_compile_options(logctl PRIVATE -fno-lto -Wa,-muse-unaligned-vector-move -DLOGCTL_UNALIGNED_MOVES)
endif()
if(WIN32)
  target_link_libraries(logctl PRIVATE synchronization advapi32)
else()
  find_package(Threads REQUIRED)
  target_link_libraries(logctl PRIVATE Threads::Threads m)
endif()
