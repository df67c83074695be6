#include "commands.h"

exit_code cli__import_command(const settings *values, orr_error *error) {
    (void)values;
    orr_set_error(error, ORR_MISUSE, "import is not built yet");
    return FAILED;
}
