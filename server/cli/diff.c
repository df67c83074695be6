#include "commands.h"

exit_code cli__diff_command(const settings *values, orr_error *error) {
    (void)values;
    orr_set_error(error, ORR_MISUSE, "diff is not built yet");
    return FAILED;
}
