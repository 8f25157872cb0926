// A built-in file as libconfig would have parsed it, without its examples. Internal to the loader.
#pragma once

#include "loader/builtin.h"

#include <libconfig.h>

// The root, to be given to memory_free; NULL if memory ran out. Its strings last for good.
config_setting_t *builtin_tree_create(const struct builtin_file *file);
