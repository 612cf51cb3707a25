// Turns the syntax of a test source into its flow. Every function gives the node of the value that
// it reads, or NULL if no constant can be behind that.
#ifndef DRIVERS_ANALYSIS_WALKER_H
#define DRIVERS_ANALYSIS_WALKER_H

#include "drivers/analysis/callees.h"
#include "drivers/analysis/flow.h"
#include "drivers/analysis/syntax.h"

struct walker {
    struct arena *arena; // Lasts as long as the suite.
    struct syntax *syntax;
    struct test_source *source;
    struct callees *callees;
    struct table nodes, routines; // By declaration.
    struct table sites;           // By place and kind.
    struct routine *routine;      // In hand,
    CXCursor function;            // and what it is of.
    unsigned unwritable;          // Above 0 where no constant can be replaced.
    CXCursor pointer;             // The latest expression that was converted to one.
    // The walk of an expression, for the parts of this module that it calls.
    struct node *(*walk)(struct walker *walker, CXCursor cursor);
    struct routine *(*routine_of)(struct walker *walker, CXCursor declaration);
};

// walk.c
// Also takes in what the whole source does with its named constants.
void walker_open(struct walker *walker);
void walker_free(struct walker *walker);
// Of a function or a class that the tests define; else NULL.
struct routine *walker_routine(struct walker *walker, CXCursor declaration);

// places.c
uint64_t places_key(CXCursor declaration);
struct node *places_node(struct walker *walker, uint64_t key);
struct node *places_variable(struct walker *walker, CXCursor declaration);
// The variable or member of which the expression is a part, or to which it points.
struct node *places_find(struct walker *walker, CXCursor expression);
// Notes that a value is put there.
void places_store(struct walker *walker, CXCursor expression, struct node *value,
                  enum passage passage);
// These two do nothing with a NULL node.
void places_demand(struct walker *walker, struct node *node, unsigned demands);
void places_edge(struct walker *walker, struct node *from, struct node *to, enum passage passage);
// A new node, with one edge.
struct node *places_derive(struct walker *walker, struct node *from, enum passage passage);

// constants.c
bool constants_is_literal(CXCursor expression);
// NULL unless the expression is a constant.
struct node *constants_read(struct walker *walker, CXCursor expression);
// For the construction of a std::string or a std::vector, or a literal with a suffix.
struct node *constants_read_call(struct walker *walker, CXCursor call);
// NULL unless it is a string literal, for which a pointer must be able to stand.
struct node *constants_read_text(struct walker *walker, CXCursor expression);
// One use of a variable, or of a test's parameter.
void constants_use(struct walker *walker, CXCursor expression, CXCursor declaration,
                   struct node *node);
// A member of `whole`, or std::get of it. NULL unless that is a test's parameter.
struct node *constants_read_part(struct walker *walker, CXCursor expression, CXCursor whole);
// A named array of characters is a string of any length, until this is called. NULL will do.
void constants_keep_size(struct node *variable);
// For an array that is declared in `statement`, and may change.
struct node *constants_fill(struct walker *walker, CXCursor variable, CXCursor statement);
bool constants_is_named(struct walker *walker, CXCursor variable);
struct node *constants_excuse(struct walker *walker, const char *excuse);
// Adds a site that replaces nothing, if the text allows.
void constants_guard(struct walker *walker, enum site_kind kind, CXCursor expression);
struct source_site *constants_site(struct walker *walker, enum site_kind kind, struct span span);

// calls.c
struct node *calls_read(struct walker *walker, CXCursor expression);
// Has the routine in hand run that of a function or a class, and gives it; NULL if there is none.
struct routine *calls_add(struct walker *walker, CXCursor declaration);

// A call, with the values of its arguments.
struct call {
    CXCursor cursor, callee;
    const char *name;
    CXCursor object; // A null cursor unless it is a method's.
    struct node *object_value;
    CXCursor *arguments;
    struct node **values;
    unsigned count;
    struct node *result;
};

// pairs.c: one argument is the length of another, or an index into it.
void pairs_note(struct walker *walker, const struct call *call, struct pair pair);
// The expression whose first element this is the address of, or a null cursor.
CXCursor pairs_whole(struct walker *walker, CXCursor pointer);
// The expression of which this is the size, or a null cursor.
CXCursor pairs_measured(struct walker *walker, CXCursor expression);

// standard.c: a call into the C or C++ library.
void standard_read(struct walker *walker, const struct call *call);

#endif
