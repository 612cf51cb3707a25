// Nothing here may name a path of this machine, as the bundle is built on another.
#include "campaign/bundle/bundle.h"

#include "project/project.h"

#include <string.h>

static bool put_lines(const struct bundle *bundle, const char *name, const struct words *lines,
                      struct error *error)
{
    struct buffer text = {0};
    for (size_t i = 0; i < lines->count; i++)
        buffer_format(&text, "%s\n", lines->items[i]);
    bool written = bundle_put(bundle, name, &text, error);
    buffer_free(&text);
    return written;
}

static bool is_on_include_path(const struct recipe *recipe, const char *path, const char *name)
{
    size_t length = (size_t)(name - path) - 1;
    for (size_t i = 0; i < recipe->compile_flags.count; i++) {
        const char *folder = strchr(recipe->compile_flags.items[i], '/');
        if (folder && strlen(folder) == length && strncmp(folder, path, length) == 0)
            return true;
    }
    return false;
}

// By each name that it has on the campaign's include path, the longest first.
static void add_include(struct arena *arena, const struct recipe *recipe, const char *include,
                        struct words *lines)
{
    if (strncmp(include, "\"/", 2) != 0) {
        words_add(arena, lines, arena_format(arena, "#include %s", include));
        return;
    }
    const char *path = arena_format(arena, "%.*s", (int)strlen(include) - 2, include + 1);
    words_add(arena, lines, "#if 0");
    for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/'))
        if (slash + 1 != file_name(path) && is_on_include_path(recipe, path, slash + 1))
            words_add(
                arena, lines,
                arena_format(arena, "#elif __has_include(\"%1$s\")\n#include \"%1$s\"", slash + 1));
    words_add(arena, lines, arena_format(arena, "#else\n#include \"%s\"\n#endif", file_name(path)));
}

static struct words portable_flags(struct arena *arena, const struct words *flags,
                                   const char *globs)
{
    struct words kept = {0};
    for (size_t i = 0; i < flags->count; i++) {
        const char *flag = flags->items[i];
        if (words_match(flag, "-D -U -include") && i + 1 < flags->count)
            flag = arena_format(arena, "%s%s", flag, flags->items[++i]);
        if (words_match(flag, globs) && !strchr(flag, '\n'))
            words_add(arena, &kept,
                      words_match(flag, "-include/*")
                          ? arena_format(arena, "-include%s", file_name(flag))
                          : flag);
    }
    return kept;
}

static bool write_from_recipe(const struct bundle *bundle, const struct recipe *recipe,
                              struct error *error)
{
    struct arena *arena = &bundle->campaign->arena;
    struct words includes = {0}, flags = {0};
    struct words own = portable_flags(arena, &recipe->compile_flags, "-[DU]?* -std=* -include?*");
    struct words libraries = portable_flags(arena, &recipe->link_flags, "-l?*");
    for (size_t i = 0; i < recipe->includes.count; i++)
        add_include(arena, recipe, recipe->includes.items[i], &includes);
    words_add(arena, &flags, recipe_standard(arena, recipe));
    words_add_all(arena, &flags, &own);
    return put_lines(bundle, "gen/headers.h", &includes, error) &&
           put_lines(bundle, "gen/flags", &flags, error) &&
           put_lines(bundle, "gen/libraries", &libraries, error) &&
           (!recipe->request.init ||
            file_copy(
                recipe->request.init,
                file_join(arena, bundle->stage, recipe_source_name(arena, recipe, "gen/init")),
                error));
}

static bool write_from_project(const struct bundle *bundle, struct error *error)
{
    struct project project = {.arena = &bundle->campaign->arena};
    project_load(&project, bundle->campaign->dir, NULL);
    return put_lines(bundle, "gen/system", &(struct words){&project.system, project.system != NULL},
                     error) &&
           put_lines(bundle, "gen/configure", &project.configure, error);
}

bool bundle_write_calls(const struct bundle *bundle, struct error *error)
{
    struct campaign *campaign = bundle->campaign;
    struct recipe recipe = {0};
    bool done =
        file_make_folder(file_join(&campaign->arena, bundle->stage, "gen"), error) &&
        recipe_load(&recipe, campaign_path(campaign, "build.json"), error) == RECIPE_LOADED &&
        write_from_recipe(bundle, &recipe, error) && write_from_project(bundle, error);
    const char *files[] = {recipe_source_name(&campaign->arena, &recipe, "gen/thunks"),
                           "gen/thunk.h"};
    for (size_t i = 0; done && i < COUNT_OF(files); i++)
        done = file_copy(campaign_path(campaign, files[i]),
                         file_join(&campaign->arena, bundle->stage, files[i]), error);
    recipe_free(&recipe);
    return done;
}
