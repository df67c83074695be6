#include <support/floats.h>

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

orr_float_text orr_format_float(double value, bool is_f32) {
    orr_float_text out = {"nan"};
    for (int digits = is_f32 ? FLT_DIG : DBL_DIG; !isnan(value) && digits <= DBL_DECIMAL_DIG;
         digits++) {
        snprintf(out.text, sizeof out.text, "%.*g", digits, value);
        if (is_f32 ? strtof(out.text, NULL) == (float)value : strtod(out.text, NULL) == value) {
            break;
        }
    }
    return out;
}
