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

bool glob_names_a_rule(const char *glob, const struct ruleset *rules) {
    const struct tally *tally = rules->tallies;
    while (tally != NULL && !glob_matches(glob, tally->name)) {
        tally = tally->next;
    }
    return tally != NULL;
}

void show_note_rules(const struct ruleset *rules) {
    const char *rest = all_globs();
    struct text glob;
    for (size_t i = 0; glob_list_next(&rest, &glob); i++) {
        if (i == has_named.length) {
            require_memory(buffer_append_byte(&has_named, false));
        }
        char *copy = strndup(glob.bytes, glob.length);
        require_memory(copy != NULL);
        if (glob_names_a_rule(copy, rules)) {
            has_named.bytes[i] = true;
        }
        free(copy);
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
