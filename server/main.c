#include <orrery/server.h>

int main(int count, char **arguments) {
    return orr_main(NULL, count, arguments);
}
