// Joins groups that are one message, and differ only in a name or in a value that some lack.
#pragma once

#include "cli/suggest/template_table.h"

// A group that has joined another stays in the table with a count of 0, so that rules are still
// tried on its example. The table is left sorted.
void merge_groups(struct template_table *table);
