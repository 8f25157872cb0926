// Under `quiet run`, a Go program has both the relay, for its own writes, and the shim, which alone
// knows who printed. Each rule must act in only one of them.
#pragma once

#include "loader/loading.h"

// The relay puts its PID there.
#define RELAY_VARIABLE "QUIET_RELAYED"

// Whether this process is such a program.
bool is_beside_relay(void);

// If it is, the rules that do not ask who printed are the relay's. Lines still stop at such a rule,
// so the order of rules holds, but they pass uncounted. Rules from the application's own text stay
// in force, as the relay does not have them.
void leave_rules_to_the_relay(struct loading *loading);
