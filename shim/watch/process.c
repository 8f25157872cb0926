#include "watch/process.h"

struct process process;
