"""The config file, secret files and --check-config."""

from pathlib import Path

import pytest

from harness.programs import complaint, orrery, run, simulate

CLEAN = "# A server\nrate = 12\nmax-players = 3\npaused = yes\n\n[set]\nentities = 7\n"
READ = [
    "rate = 12 # from the file",
    'set = "entities=7"',
    "paused = true # from the file",
    "max-players = 3 # from the file",
]


def config(text):
    Path("orrery.ini").write_bytes(text if isinstance(text, bytes) else text.encode())
    return "--config", "orrery.ini"


def checked(*arguments, env=None):
    """The settings that were given, as the server understood them."""
    *lines, verdict = orrery("serve", "--check-config", *arguments, env=env).splitlines()
    assert "fine" in verdict
    return lines


def test_a_server_runs_on_its_file_alone(launch):
    text = "listen = 127.0.0.1:0\ngame = blank\nrate = 12\nmax_players = 1\n"
    server = launch("serve", env={"ORRERY_CONFIG": config(text)[1]}).wait_until_ready()
    welcome = server.join().welcome
    assert welcome["rate"] == 12 and not welcome["schema"]["commands"]
    assert server.turn_away() == "full"


def test_a_flag_beats_a_variable_which_beats_the_file():
    file = config("rate = 1\nseed = 1\ngrace = 1\n[set]\nentities = 1\nsize = 100\nradius = 1")
    variables = {"ORRERY_SEED": "2", "ORRERY_GRACE": "2", "ORRERY_SET": "entities=2,size=200"}
    flags = "--grace", 3, "--set", "entities=3"
    assert [line for line in checked(*file, *flags, env=variables) if "#" in line] == [
        "rate = 1 # from the file",
        "seed = 2 # from a variable",
        "grace = 3 # from a flag",
    ]
    same = "--rate", 1, "--seed", 2, "--set", "entities=3", "--set", "size=200", "--set", "radius=1"
    assert simulate(*file, *flags[2:], "--ticks", 3, env=variables) == simulate(*same, "--ticks", 3)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.rstrip(),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", " \t\n\t  "),
        CLEAN.replace("12", '"12" ; fast').replace("= 7", "='7'").replace("yes", "yes # for now"),
        CLEAN.upper().replace("-", "_").replace("ENTITIES", "entities"),
        CLEAN.replace("A server", "long " * 1000).replace("= 12", "=" + " " * 500 + "12"),
        "[server]\ndata =\nrate: 12\n--max-players=3\npaused=On\nset = entities=7\n",
    ],
    ids="clean unended windows mac indents quotes case long other".split(),
)
def test_the_file_reads_the_same_however_it_was_saved(text):
    assert checked(*config(text)) == READ


def test_a_long_value_is_whole_and_quotes_keep_what_is_in_them():
    folder = Path("a" * 200, "b ; # é=" * 20)
    folder.mkdir(parents=True)
    line = f'save = "{folder}/saved.orr"'
    assert checked(*config(line)) == [line + " # from the file"]


@pytest.mark.parametrize(
    "text, cause",
    [
        ("\nmax_playrs = 3", ':2: unknown key "max_playrs" (did you mean "max-players"?)'),
        ("rate = fast", ':1: rate: expected a number from 0.01 to 10000, got "fast"'),
        ("rate = 1\r\nRATE = 2", ":2: rate is set on line 1 too"),
        ("seed = 1\npaused\nnonsense = 1", ":2: expected KEY = VALUE"),
        ("[set\n", ":1: expected KEY = VALUE"),
        ('data = "folder', ':1: a value that starts with " must end with it'),
        ("sync = never", ':1: sync: expected second or always, got "never"'),
        ("data =\xa0folder", ":1: it has a no-break space"),
        ("config = other.ini", ":1: config is a flag"),
        ("rate = 1".encode("utf-16"), ": line 1 is not UTF-8"),
        ("\ndata = café".encode("latin-1"), ": line 2 is not UTF-8"),
    ],
)
def test_a_mistake_in_the_file_is_named_with_its_line(text, cause):
    assert "orrery.ini" + cause in complaint(2, "serve", "--check-config", *config(text))


@pytest.mark.parametrize("text", ["hunter2\n", "admin-token = hunter2\n"])
def test_a_secret_in_the_file_is_not_quoted(text):
    assert "hunter2" not in complaint(2, "serve", "--check-config", *config(text))


def test_run_does_not_write_where_a_servers_file_says():
    file = config("game = blank\nsave = saved.orr\ndata = data\nseed = 5")
    assert simulate(*file, "--ticks", 1) == simulate("blank", "--seed", 5, "--ticks", 1)
    assert [path.name for path in Path().iterdir()] == ["orrery.ini"]


def test_a_mistyped_variable_gets_a_warning_and_a_foreign_one_does_not():
    variables = {"ORRERY_MAX_PLAYER": "3", "ORRERY_SERVICE_HOST": "x", "ORRERY_SEED": "2"}
    (line,) = run("orrery", "serve", "--check-config", env=variables).stderr.splitlines()
    assert "ORRERY_MAX_PLAYER is not used (did you mean ORRERY_MAX_PLAYERS?)" in line


@pytest.mark.parametrize(
    "line, cause",
    [
        ("--config absent.ini", "absent.ini"),
        ("--admin-token-file absent", "--admin-token-file: absent"),
        ("--admin-token-file blank", "empty"),
        ("--listen nowhere", "nowhere"),
        ("--tls-cert absent.pem", "absent.pem"),
        ("--tls-key key.pem", "--tls-cert"),
        ("--trusted-proxy nobody", "nobody"),
        ("--from absent.orr", "absent.orr"),
        ("--save absent/saved.orr", "absent/saved.orr"),
        ("--record absent/all.orr", "absent/all.orr"),
        ("--data blank", "--data"),
        ("--record-dir absent/all", "--record-dir"),
        ("--sync always", "--data"),
        ("--set entites=5", "entites"),
        ("broken.lua", "broken.lua:1"),
    ],
)
def test_the_check_covers_what_the_settings_name(line, cause):
    Path("blank").write_text(" \n")
    Path("broken.lua").write_text("local = 1")
    assert cause in run("orrery", "serve", "--check-config", *line.split(), exits=(1, 2)).stderr


def test_the_check_changes_nothing_and_runs_beside_its_server(serve):
    flags = "--data", "some/data", "--record-dir", "recordings/", "--save", "saved.orr"
    assert checked("blank", *flags) and not list(Path().iterdir())
    server = serve("blank", *flags)
    assert checked("blank", *flags, "--listen", f"127.0.0.1:{server.port}")


@pytest.mark.parametrize("text", ["sesame", "sesame\n", "\ufeffsesame\r\n"])
def test_a_secret_file_reads_the_same_however_it_ends(serve, text):
    Path("token").write_bytes(text.encode())
    assert serve("blank", "--admin-token-file", "token").join(token="sesame").spawn()


def test_a_list_adds_up_in_one_place_and_is_replaced_from_another():
    file = config("trusted-proxy = 10.0.0.1\ntrusted-proxy = 10.0.0.2")
    assert checked(*file) == ['trusted-proxy = "10.0.0.1, 10.0.0.2" # from the file']
    assert checked(*file, "--trusted-proxy", "::1") == ['trusted-proxy = "::1" # from a flag']
