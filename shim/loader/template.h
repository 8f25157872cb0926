// Parses `format`, `dropped_format` and `by`.
#pragma once

#include "engine/format.h"
#include "loader/values.h"

// Each of these gives NULL if the setting is absent or wrong. `pattern` is the rule's, or NULL.
const struct format *read_format(struct loading *loading, const config_setting_t *setting,
                                 const struct regex *pattern);
// A format for many rules, which may use any of their groups.
const struct format *read_shared_format(struct loading *loading, const config_setting_t *setting);
// Also NULL for "shape".
const struct format *read_by(struct loading *loading, const config_setting_t *setting,
                             const struct regex *pattern);

// A name may be remembered by a rule of any file, so this waits until all are read.
void check_template_names(struct loading *loading);
