// Ended services stay readable, but a name for each job must not use up the system's memory.
#pragma once

// Frees this user's ended services, oldest first, until the rest are within the limits.
void evict_ended_services(void);
