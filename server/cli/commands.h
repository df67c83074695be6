// The commands of `orrery`. Each returns its exit code, and fills in the error unless that is 0.
#pragma once

#include "settings.h"

typedef enum {
    FINE,
    FAILED,
    WRONG_USAGE,
} exit_code;

exit_code serve_command(const settings *values, orr_error *error);
exit_code replay_command(const settings *values, orr_error *error);
exit_code run_command(const settings *values, orr_error *error);
exit_code dump_command(const settings *values, orr_error *error);
exit_code info_command(const settings *values, orr_error *error);
exit_code verify_command(const settings *values, orr_error *error);
