// quiet run
#include "base/environment.h"
#include "cli/commands.h"
#include "cli/relay/child.h"
#include "cli/relay/relay.h"
#include "cli/report.h"
#include "cli/run/inspect.h"
#include "cli/run/preload.h"
#include "cli/show.h"
#include "loader/relayed.h"
#include "service/rule_source.h"

#include <stdlib.h>
#include <unistd.h>

static bool is_mute(const struct rule *rule) {
    return rule->mute != NULL;
}

static bool any_rule(const struct ruleset *rules, bool (*test)(const struct rule *rule)) {
    for (size_t i = 0; i < rules->count; i++) {
        if (test(&rules->rules[i])) {
            return true;
        }
    }
    return false;
}

static int relay_alone(struct ruleset *rules, char *const *argv) {
    if (any_rule(rules, is_mute)) {
        report_warning("--mute hides nothing here, as a pipe does not tell which library wrote a "
                       "line; pick lines by their text with -d REGEX, or see `quiet suggest`");
    }
    // The shim would watch the pipe that is the command's stderr, and filter its lines twice.
    preload_remove();
    return relay(rules, argv);
}

// The shim then acts only on the rules that ask who printed: see loader/relayed.h.
static int relay_with_shim(struct ruleset *rules, const struct options *options) {
    char pid[16];
    snprintf(pid, sizeof pid, "%d", getpid());
    require_memory(setenv(RELAY_VARIABLE, pid, 1) == 0);
    const bool prepared = preload_prepare(options->config.bytes, options->drop);
    return prepared ? relay(rules, options->operands) : EXIT_NOT_STARTED;
}

static int run_under(struct ruleset *rules, const struct options *options) {
    char *const *argv = options->operands;
    show_note_rules(rules);
    show_warn();
    if (options->relay) {
        return relay_alone(rules, argv);
    }
    char *obstacle = inspect_obstacle(argv[0]);
    if (obstacle == NULL) {
        const bool prepared = preload_prepare(options->config.bytes, options->drop);
        return prepared ? child_become(argv) : EXIT_NOT_STARTED;
    }
    const bool wants_shim = any_rule(rules, rule_selects_by_caller);
    const bool loads_shim = inspect_loads_the_shim(argv[0]);
    // Mute has a warning of its own.
    const bool skips_rules = wants_shim && !loads_shim && !any_rule(rules, is_mute);
    // Under json-wrap, a line that is not JSON is worth it only if something does not work.
    if (!rules->writes_json || skips_rules) {
        report_note("%s, so a preload cannot see its output; filtering through pipes%s", obstacle,
                    skips_rules ? ", where rules with `library` do not apply" : "");
    }
    free(obstacle);
    if (!rules->writes_json && environment_get("NOTIFY_SOCKET") != NULL) {
        report_note("it runs as a child, so systemd hears from it only with NotifyAccess=all");
    }
    return wants_shim && loads_shim ? relay_with_shim(rules, options) : relay_alone(rules, argv);
}

int command_run(const struct options *options) {
    char *const *argv = options->operands;
    if (argv[0] == NULL) {
        report_error("name the command to run, as in `quiet run -p alsa -- app`");
        return EXIT_USAGE;
    }
    if (environment_switches_off()) {
        return child_become(argv);
    }
    struct load_request request = options_request(options);
    request.program = basename(argv[0]);
    struct ruleset *rules = rule_source_load(&request);
    return rules != NULL ? run_under(rules, options) : EXIT_NOT_STARTED;
}
