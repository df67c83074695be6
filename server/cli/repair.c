#include "commands.h"

exit_code cli__repair_command(const settings *values, orr_error *error) {
    (void)values;
    orr_set_error(error, ORR_MISUSE, "repair is not built yet");
    return FAILED;
}
