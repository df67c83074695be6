// What a run of bots measured.
#pragma once

#include "bots.h"

bool print_load_report(const bot_fleet *fleet, double seconds, bool as_json, orr_error *error);
