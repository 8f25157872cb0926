// Rule files and variables in, a ruleset out.
#pragma once

#include "loader/request.h"

// Fills in the variables from the environment, and clears the rest.
struct load_request load_request_from_environment(void);

// NULL after any error. Only one thread may be loading at a time.
struct ruleset *load_rules(const struct load_request *request);
