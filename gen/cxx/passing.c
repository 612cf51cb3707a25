// Takes a type apart into what is passed, and how.
#include "gen/cxx/reader.h"

struct passing passing_of(struct reader *reader, CXType type)
{
    CXType canon = clang_getCanonicalType(type);
    // The type as it was written keeps the names of its typedefs.
    CXType inner = clang_getPointeeType(type.kind == canon.kind ? type : canon);
    struct passing passing = {.type = inner};
    if (canon.kind == CXType_LValueReference)
        passing.way = BY_REFERENCE;
    else if (canon.kind == CXType_RValueReference)
        passing.way = BY_MOVE;
    else if (canon.kind == CXType_Pointer && clang_getCanonicalType(inner).kind == CXType_Record &&
             !classes_is_plain(reader->classes, inner) && !types_is_of_c(reader->types, inner))
        passing.way = BY_POINTER;
    else
        passing.type = type;
    passing.is_const = clang_isConstQualifiedType(clang_getCanonicalType(passing.type));
    passing.standard = spelling_of_standard(reader->unit, passing.type);
    passing.standard = passing.standard ? passing.standard : "";
    return passing;
}

bool passing_is_text(const struct passing *passing)
{
    return words_match(passing->standard, "basic_string basic_string_view");
}

bool passing_is_handle(struct reader *reader, const struct passing *passing)
{
    if (!*passing->standard)
        return classes_is_usable(reader->classes, passing->type) &&
               !classes_is_plain(reader->classes, passing->type);
    return helpers_know(passing->standard) &&
           !words_match(spelling_of_type(reader->unit, passing->type), "*[[(]*");
}
