#include "process/process.h"

struct process process;
