#include "rig.h"

#include <sys/resource.h>
#include <unistd.h>

TestSuite(listener, .init = start_rig, .fini = stop_rig, .timeout = 300);

Test(listener, a_port_in_use_is_named) {
    const char *taken = orr_listener_address(rig.listener);
    orr_error error;
    cr_assert_null(orr_listen(&rig.loop, taken, NULL, NULL, &error));
    cr_expect_eq(error.code, ORR_IO_FAILED);
    cr_expect(strstr(error.message, taken) && strstr(error.message, "already in use"));
}

Test(listener, a_malformed_address_is_bad_args) {
    orr_error error;
    cr_assert_null(orr_listen(&rig.loop, "7777", NULL, NULL, &error));
    cr_expect_eq(error.code, ORR_BAD_ARGS);
}

Test(listener, clients_wait_while_descriptors_have_run_out) {
    int first = connect_tcp_peer();
    int second = open_socket();
    int lowest_free = open_socket();
    close(lowest_free);
    struct rlimit usual;
    getrlimit(RLIMIT_NOFILE, &usual);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){(rlim_t)lowest_free, usual.rlim_max});

    connect_socket(second);
    SAY(second, "\0\0\0\2hi");
    SAY(first, "\0\0\0\1!");
    RUN_UNTIL(strchr(rig.owners[0].messages, '!'));
    turn();
    cr_expect_eq(rig.owner_count, 1);

    close(first);
    RUN_UNTIL(rig.owners[1].messages[0]);
    setrlimit(RLIMIT_NOFILE, &usual);
}
