// The earlier name of output/barrier.h.
#pragma once

#include "output/barrier.h"
