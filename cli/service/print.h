// The forms of `quiet status`, on stdout.
#pragma once

#include "cli/service/survey.h"

void print_table(const struct survey *survey, bool colours);
void print_json(const struct survey *survey);
void print_prometheus(const struct survey *surveys, size_t count);
