// The names of files of C and C++, as patterns for `words_match`.
#ifndef BASE_SUFFIXES_H
#define BASE_SUFFIXES_H

#define CXX_SOURCE_FILES "*.C *.cc *.cpp *.cxx *.c++"
#define SOURCE_FILES "*.c " CXX_SOURCE_FILES
#define HEADER_FILES "*.h *.hh *.hpp *.hxx"
#define INCLUDED_FILES HEADER_FILES " *.inc *.inl *.def"
#define CODE_FILES SOURCE_FILES " " INCLUDED_FILES

#endif
