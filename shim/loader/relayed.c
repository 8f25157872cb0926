#include "loader/relayed.h"

#include "base/environment.h"
#include "loader/rule.h"

#include <stdlib.h>
#include <unistd.h>

bool is_beside_relay(void) {
    const char *relay = environment_get(RELAY_VARIABLE);
    return relay != NULL && strtol(relay, NULL, 10) == getppid();
}

void leave_rules_to_the_relay(struct loading *loading) {
    const struct load_request *request = loading->request;
    const bool is_only_text =
        !load_request_names_rules(request) && !load_request_wants_default(request);
    if (is_only_text || !is_beside_relay()) {
        return;
    }
    struct ruleset *set = loading->set;
    for (size_t i = 0; i < set->count; i++) {
        struct rule *rule = &set->rules[i];
        if (rule_selects_by_caller(rule) || strcmp(rule->file, "text") == 0) {
            continue;
        }
        rule->tally = unlisted_tally(loading, rule->tally->name);
        rule->shown = true;
    }
}
