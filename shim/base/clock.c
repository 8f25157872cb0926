#include "base/clock.h"

#include <stdbool.h>
#include <time.h>

static int64_t microseconds(clockid_t clock) {
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

int64_t clock_monotonic_ms(void) {
    return microseconds(CLOCK_MONOTONIC) / 1000;
}

int64_t clock_coarse_ms(void) {
    return microseconds(CLOCK_MONOTONIC_COARSE) / 1000;
}

int64_t clock_wall_ms(void) {
    return microseconds(CLOCK_REALTIME) / 1000;
}

int64_t clock_thread_cpu_us(void) {
    return microseconds(CLOCK_THREAD_CPUTIME_ID);
}

static bool is_leap(int year) {
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

static int days_in_year(int year) {
    return is_leap(year) ? 366 : 365;
}

static int days_in_month(int year, int month) {
    static const int days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return month == 2 && is_leap(year) ? 29 : days[month - 1];
}

struct utc_time clock_to_utc(int64_t wall_ms) {
    const int64_t seconds = wall_ms / 1000;
    struct utc_time time = {
        .year = 1970,
        .month = 1,
        .day = (int)(seconds / 86400) + 1,
        .hour = (int)(seconds / 3600 % 24),
        .minute = (int)(seconds / 60 % 60),
        .second = (int)(seconds % 60),
        .millisecond = (int)(wall_ms % 1000),
    };
    for (; time.day > days_in_year(time.year); time.year++) {
        time.day -= days_in_year(time.year);
    }
    for (; time.day > days_in_month(time.year, time.month); time.month++) {
        time.day -= days_in_month(time.year, time.month);
    }
    return time;
}
