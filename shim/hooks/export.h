// Everything is hidden but the names of hook_list.h and those marked with EXPORT.
#pragma once

#include "libc/real.h"

#define EXPORT __attribute__((visibility("default")))

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#define HOOK(name) EXPORT extern __typeof__(name)(name);
#define FORWARDING(name) HOOK(name)
#define VERSIONED(name) HOOK(hook_##name)
#include "libc/hook_list.h"
#pragma GCC diagnostic pop
