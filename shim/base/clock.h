// Clocks and the calendar.
#pragma once

#include <stdint.h>

int64_t clock_monotonic_ms(void);
// Accurate to a scheduler tick, and several times cheaper.
int64_t clock_coarse_ms(void);
// Since 1970.
int64_t clock_wall_ms(void);
int64_t clock_thread_cpu_us(void);

struct utc_time {
    int year;
    int month; // from 1
    int day;   // from 1
    int hour;
    int minute;
    int second;
    int millisecond;
};

// gmtime_r would take a lock, allocate, and fix the application's time zone before the application
// has set it.
struct utc_time clock_to_utc(int64_t wall_ms);
