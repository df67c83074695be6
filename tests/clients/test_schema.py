"""What `orrery schema` prints, in the hands of each language's compiler."""

import json
import subprocess
from pathlib import Path

from harness.games import ROOT
from harness.programs import PROGRAMS, complaint, orrery

HERE = Path(__file__).parent
GAME = HERE / "games/2-odd.lua"
STRICT = "-Wall", "-Wextra", "-Wpedantic", "-Werror"

BUILD = """
cmake_minimum_required(VERSION 3.21)
project(odd C)
find_package(orrery REQUIRED client)
add_executable(odd odd.c)
target_link_libraries(odd orrery::client)
"""

USE = """
import {{ connect }} from "{client}";
import type {{ Game }} from "./game.js";

const client = await connect<Game>();
await client.send("delete", {{ this: "that", long: 1n, float: [1.5] }});
await client.send("return");
client.setInput({{ goto: 1, auto: [true, false] }});
client.onEvent("switch", (args) => args.case.length + args.void);
for (const entity of client.replica.with("struct", "extends")) {{
  const wide: bigint | undefined = entity.get("struct")?.__proto__;
  const much: number | undefined = entity.get("extends")?.[0][1].function;
  console.log(wide, much, entity.get("struct")?._Bool.byteLength, entity.get("struct")?.new.length);
}}
// @ts-expect-error a u64 is a bigint
await client.send("delete", {{ long: "1" }});
// @ts-expect-error the game has no such command
await client.send("steer");
"""


def succeed(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_json_is_what_a_client_is_sent(serve):
    assert json.loads(orrery("schema", GAME)) == serve(GAME).greet().welcome["schema"]


def test_an_unknown_format_is_wrong_usage():
    assert 'json, ts or c, not "rust"' in complaint(2, "schema", "swarm", "--format", "rust")


def test_the_header_compiles_as_c_and_as_cpp():
    Path("game.h").write_text(orrery("schema", GAME, "--format", "c"))
    Path("use.c").write_text('#include <stdio.h>\n#include "game.h"\n')
    for compiler, language in ("cc", "c"), ("c++", "c++"):
        succeed(compiler, *STRICT, f"-I{ROOT}/core/include", "-c", "-x", language, "use.c")


def test_a_program_plays_through_the_header(serve):
    Path("game.h").write_text(orrery("schema", GAME, "--format", "c"))
    Path("odd.c").write_text((HERE / "programs/odd.c.in").read_text())
    Path("CMakeLists.txt").write_text(BUILD)
    succeed("cmake", "-B", "build", f"-Dorrery_DIR={PROGRAMS.parent}")
    succeed("cmake", "--build", "build")
    refusal, *rest = succeed("build/odd", f"tcp://127.0.0.1:{serve(GAME).port}").splitlines()
    assert "the struct has 4 bytes" in refusal
    assert rest == ["event that 2", "input 1", "struct -7 9007199254740993 1.5 that"]


def test_the_types_fit_the_javascript_client():
    Path("game.ts").write_text(orrery("schema", GAME, "--format", "ts"))
    Path("use.mts").write_text(USE.format(client=ROOT / "clients/js/src/index.js"))
    options = {"noEmit": True, "typeRoots": [f"{ROOT}/node_modules/@types"]}
    settings = {"extends": f"{ROOT}/tsconfig.json", "compilerOptions": options, "include": ["*"]}
    Path("tsconfig.json").write_text(json.dumps(settings))
    succeed(ROOT / "node_modules/.bin/tsc")
