// Joins the groups that differ in one word, where that word is a name that the message was filled
// in with.
#pragma once

#include "cli/suggest/census.h"

// A group that joins another stays in the census, with `merged_into` set and a count of 0. The
// census is left sorted.
void merge_groups(struct census *census);
