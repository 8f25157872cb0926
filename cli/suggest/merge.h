// Joins the groups that are one message: those that differ in a name that it was filled in with,
// or in a value that only some of its lines have.
#pragma once

#include "cli/suggest/template_table.h"

// A group that joins another stays in the template table, with `merged_into` set and a count of 0.
// The template table is left sorted.
void merge_groups(struct template_table *template_table);
