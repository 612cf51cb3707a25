#include "triage/blame.h"

#include <stdarg.h>
#include <stdio.h>

bool blame_conclude(struct judgement *judgement, enum verdict verdict, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(judgement->reason, sizeof judgement->reason, format, args);
    va_end(args);
    judgement->verdict = verdict;
    return true;
}

const char *blame_name_site(struct lab *lab, const struct site *site)
{
    const struct function *function = lab_function(lab, site);
    const char *name = site->name ? site->name : "";
    return arena_format(&lab->base.arena, "%sargument %u%s%s%s of %s",
                        site->path.depth > 1 ? "a part of " : "", site->path.steps[0],
                        *name ? " (" : "", name, *name ? ")" : "", function->name);
}

bool blame_replace(struct lab *lab, const struct site *site, int attempt)
{
    lab->generator.tame = attempt < 2;
    bool replaced = attempt < TRIES && lab_set_new(lab, site);
    lab->generator.tame = false;
    return replaced;
}
