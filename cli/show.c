#include "cli/show.h"

#include "base/environment.h"
#include "base/glob.h"
#include "cli/report.h"

#include <stdlib.h>

// A byte for each glob, in order: whether it has named a rule.
static struct buffer has_named;

static const char *all_globs(void) {
    return environment_get("QUIET_SHOW") ?: "";
}

static bool names_a_rule(struct text text, const struct ruleset *rules) {
    char *glob = strndup(text.bytes, text.length);
    require_memory(glob != NULL);
    const struct tally *tally = rules->tallies;
    while (tally != NULL && !glob_matches(glob, tally->name)) {
        tally = tally->next;
    }
    free(glob);
    return tally != NULL;
}

void show_note_rules(const struct ruleset *rules) {
    const char *rest = all_globs();
    struct text glob;
    for (size_t i = 0; glob_list_next(&rest, &glob); i++) {
        if (i == has_named.length) {
            require_memory(buffer_append_byte(&has_named, false));
        }
        if (names_a_rule(glob, rules)) {
            has_named.bytes[i] = true;
        }
    }
}

void show_warn(void) {
    const char *rest = all_globs();
    struct text glob;
    for (size_t i = 0; i < has_named.length && glob_list_next(&rest, &glob); i++) {
        if (!has_named.bytes[i]) {
            report_warning(
                "QUIET_SHOW: \"%.*s\" names no rule; give a rule's whole name, or a glob "
                "over names, such as \"alsa-*\"",
                (int)glob.length, glob.bytes);
        }
    }
    buffer_free(&has_named);
}
