#pragma once

#include "loader/values.h"

// Equal destinations give the same object. NULL if the setting is absent or wrong.
const struct destination *read_destination(struct loading *loading,
                                           const config_setting_t *setting);

const struct destination *stream_destination(struct loading *loading, enum stream stream);
// For an absolute path that is taken as it is.
const struct destination *file_destination(struct loading *loading, const char *path);
