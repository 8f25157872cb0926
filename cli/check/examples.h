// Runs a rule's `examples` and `counterexamples`.
#pragma once

#include "engine/rules.h"

// Reports those that fail, and returns how many did.
size_t examples_run(struct ruleset *rules, struct rule *rule);
