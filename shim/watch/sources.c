#include "watch/sources.h"

#include "base/environment.h"
#include "loader/loader.h"
#include "watch/current.h"
#include "watch/inherit.h"

#include <errno.h>

enum {
    WARNING_PATIENCE_MS = 500
};

struct first_mistake {
    struct buffer line;
    struct buffer identity; // the same in a child, which knows the file by its absolute path
};

static void note_first_mistake(void *context, const struct mistake *mistake) {
    struct first_mistake *first = context;
    if (first->line.length == 0) {
        struct mistake anywhere = *mistake;
        anywhere.file = basename(mistake->file);
        mistake_describe(mistake, &first->line);
        mistake_describe(&anywhere, &first->identity);
    }
}

// After a mistake no rule applies, but lines are still kept whole.
static struct ruleset *load(void) {
    struct first_mistake first = {0};
    struct load_request request = load_request_from_environment();
    request.program = program_invocation_short_name;
    request.report = note_first_mistake;
    request.context = &first;
    struct ruleset *rules = load_rules(&request);
    inherit_rule_files(request.config);
    if (rules == NULL) {
        if (inherit_is_news(buffer_text(&first.identity))) {
            kernel_write_patiently(STDERR_FILENO, buffer_text(&first.line), WARNING_PATIENCE_MS);
        }
        buffer_free(&first.line);
        buffer_free(&first.identity);
        return load_rules(&(struct load_request){.text = text_of("")});
    }
    // Servers overwrite their argv to show their state in ps.
    rules->program = ruleset_copy(rules, text_of(rules->program)) ?: "";
    return rules;
}

bool sources_start(void) {
    struct ruleset *rules = environment_switches_off() ? NULL : load();
    return rules != NULL && current_rules_replace(rules);
}

void sources_after_fork(void) {
    current_rules_after_fork();
}
