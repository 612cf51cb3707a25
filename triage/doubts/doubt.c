#include "triage/doubts/doubt.h"

#include <stdarg.h>
#include <stdio.h>

bool doubt_conclude(struct judgement *judgement, enum verdict verdict, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(judgement->reason, sizeof judgement->reason, format, args);
    va_end(args);
    judgement->verdict = verdict;
    return true;
}

const char *doubt_name_site(struct experiment *experiment, const struct site *site)
{
    const struct function *function = experiment_function(experiment, site);
    const char *name = site->name ? site->name : "";
    return arena_format(&experiment->base.arena, "%sargument %u%s%s%s of %s",
                        site->path.depth > 1 ? "a part of " : "", site->path.steps[0],
                        *name ? " (" : "", name, *name ? ")" : "", function->name);
}

bool doubt_replace(struct experiment *experiment, const struct site *site, int attempt)
{
    experiment->generator.tame = attempt < 2;
    bool replaced = attempt < TRIES && experiment_set_new(experiment, site);
    experiment->generator.tame = false;
    return replaced;
}
