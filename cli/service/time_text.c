#include "cli/service/time_text.h"

#include <stdio.h>
#include <time.h>

void print_time(int64_t wall_ms) {
    static const int64_t YEAR_10000_MS = 253402300800000;
    wall_ms = wall_ms > 0 && wall_ms < YEAR_10000_MS ? wall_ms : 0;
    struct tm calendar;
    char text[32];
    strftime(text, sizeof text, "%FT%T", gmtime_r(&(time_t){wall_ms / 1000}, &calendar));
    printf("%s.%03dZ", text, (int)(wall_ms % 1000));
}
