// Local time without libc's, which would take a lock, call malloc, and fix the application's zone
// before the application has chosen it.
#pragma once

#include "base/buffer.h"

// The day and time at which daylight saving time starts or ends.
struct yearly_change {
    enum {
        ON_DAY_OF_YEAR,      // `day` is from 0
        ON_DAY_WITHOUT_LEAP, // `day` is from 1, and 29 February is not counted
        ON_WEEKDAY_OF_MONTH, // `day` is from Sunday, and `week` 5 is the last
    } form;
    int month;
    int week;
    int day;
    int seconds; // after local midnight
};

// What a value such as "CET-1CEST,M3.5.0,M10.5.0/3" says. Offsets are seconds east of UTC.
struct zone_rule {
    int standard_offset;
    int daylight_offset;
    struct yearly_change start;
    struct yearly_change end;
};

struct time_zone {
    struct buffer file;
    // The changes that the file lists, in its own encoding.
    size_t change_count;
    const char *change_times;
    const char *change_types;
    const char *types;
    // For the time after those.
    bool has_rule;
    struct zone_rule rule;
};

// `name` is a value of TZ, or NULL for the system's zone. One that is not understood gives UTC.
void time_zone_read(struct time_zone *zone, const char *name);
void time_zone_free(struct time_zone *zone);

// Seconds east of UTC, at a time that is given in seconds since 1970.
int time_zone_offset(const struct time_zone *zone, int64_t time);
