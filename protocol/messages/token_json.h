// JSON that RFC 8259 allows in a token's claims, and jansson refuses.
#pragma once

#include <protocol/buffer.h>

// Appends the text, with a lone surrogate, and a NUL in a name, as `replacement`, an escape such as
// "\\ufffd". A number that neither an int64_t nor a double can hold becomes a string. What is not
// JSON stays so.
void orr_mend_json(orr_buffer *out, const char *text, size_t size, const char *replacement);
