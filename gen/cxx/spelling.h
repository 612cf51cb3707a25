// How C++ names a type or a declaration from outside its scope.
#ifndef GEN_CXX_SPELLING_H
#define GEN_CXX_SPELLING_H

#include "gen/header/unit.h"

// With no typedef, and with blanks only between words, so that each type has one spelling.
const char *spelling_of_type(struct unit *unit, CXType type);
// The qualified name, without a signature.
const char *spelling_of_name(struct unit *unit, CXCursor declaration);
// As in "(int,const char*)const".
const char *spelling_of_signature(struct unit *unit, CXCursor function);
// Whether it is declared with `&&`.
bool spelling_is_for_temporaries(CXCursor method);
// Whether code outside every class may name it.
bool spelling_is_public(CXCursor declaration);
// For a class of the standard library, the name of its template, such as "vector"; else NULL.
const char *spelling_of_standard(struct unit *unit, CXType type);

static inline bool cursor_is_class(CXCursor cursor)
{
    return cursor.kind == CXCursor_ClassDecl || cursor.kind == CXCursor_StructDecl ||
           cursor.kind == CXCursor_UnionDecl;
}

static inline CXCursor declaration_of(CXType type)
{
    return unit_declaration(clang_getCanonicalType(type));
}

// A class without its `const`.
static inline CXType unqualified_class(CXType type)
{
    return clang_getCursorType(declaration_of(type));
}

static inline CXType template_argument(CXType type, unsigned index)
{
    return clang_Type_getTemplateArgumentAsType(clang_getCanonicalType(type), index);
}

#endif
