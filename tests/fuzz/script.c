#include "script.h"
#include "stage.h"
#include "targets.h"

#include <protocol/json.h>

#include <string.h>

orr_buffer read_script(const char *path) {
    orr_buffer text = read_file(path);
    orr_buffer_append(&text, "", 1);
    orr_buffer script = {0};
    char *rest = (char *)text.data;
    for (char *line; (line = strtok_r(rest, "\n", &rest)) != NULL;) {
        orr_buffer message = {0};
        orr_error error;
        const char *json = line + SCRIPT_HEAD_BYTES;
        MUST(!*json || orr_pack_json_text(&message, json, &error), &error);
        append_piece(&script, (piece){{(uint8_t *)line, SCRIPT_HEAD_BYTES}, bytes_of(&message)});
        orr_buffer_free(&message);
    }
    orr_buffer_free(&text);
    return script;
}
