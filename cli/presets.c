// quiet presets
#include "cli/commands.h"
#include "loader/builtin.h"

#include <stdlib.h>

// The comment that starts at `line`, up to the first of the characters in `ends`.
static struct text comment_at(const char *line, const char *ends) {
    const char *start = line + strspn(line, "# \n");
    return (struct text){start, strcspn(start, ends)};
}

// A preset's first line describes it. Its second says how it was tried, with details after a colon.
static void list(void) {
    for (size_t i = 0; i < builtin_preset_count; i++) {
        const struct text what = comment_at(builtin_presets[i].text.bytes, "\n");
        const struct text tried = comment_at(what.bytes + what.length, ":\n");
        printf("%-12s %-66.*s  %.*s\n", builtin_presets[i].name, (int)what.length, what.bytes,
               (int)tried.length, tried.bytes);
    }
}

static int print(const char *name) {
    const struct builtin_file *preset = builtin_preset_named(name);
    if (preset != NULL) {
        fputs(preset->text.bytes, stdout);
        return EXIT_SUCCESS;
    }
    // Loading it gives the loader's error, which suggests the nearest name.
    char *entry = NULL;
    require_memory(asprintf(&entry, "%c%s", PRESET_MARK, name) >= 0);
    ruleset_free(load_rules(&(struct load_request){.config = entry, .report = report_load_error}));
    free(entry);
    return EXIT_USAGE;
}

int command_presets(const struct options *options) {
    const char *name = options->operands[0];
    if (name == NULL) {
        list();
        return EXIT_SUCCESS;
    }
    if (options->operands[1] != NULL) {
        report_error("name one preset, or none to list them");
        return EXIT_USAGE;
    }
    return print(name);
}
