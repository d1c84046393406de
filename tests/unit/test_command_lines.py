"""A command line shows no argument, and its flags are read as the program itself reads them."""

import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.npufleet.ascend.plugins.module_utils._node.command_lines import go_flags, programs, shown


@pytest.mark.parametrize(
    "typed, expected",
    [
        ("python3 train.py wandb.api_key=X", "python3 train.py"),
        ("python3 train.py X", "python3 train.py"),
        ("worker redis://:X@db", "worker"),
        ("worker X", "worker"),
        ("/usr/bin/python3.11 -u -W ignore -X dev /app/serve.py X", "/usr/bin/python3.11 /app/serve.py"),
        ("python -m vllm.entrypoints.api X", "python -m vllm.entrypoints.api"),
        ("python -um serve X", "python -m serve"),
        ("python -mserve X", "python -m serve"),
        ("python -c X serve.py", "python"),
        ("python -ucX serve.py", "python"),
        ("python - X", "python"),
        ("bash -c 'serve X'", "bash"),
        ("bash -lc X", "bash"),
        ("sh -c -- X", "sh"),
        ("sh -s X", "sh"),
        ("bash -eo pipefail run.sh X", "bash run.sh"),
        ("node -e X", "node"),
        ("node app.js X", "node app.js"),
        ("node https://host/X", "node"),
        ("env TOKEN=X serve", "env"),
        ("'python3 train.py X'", "python3 train.py"),
        ("'gunicorn: worker X'", "gunicorn:"),
        ("VLLM::EngineCore", "VLLM::EngineCore"),
        ("'TOKEN=X serve'", ""),
        ("redis://:X@db", ""),
        ("user:X", ""),
        ("python3 训练.py", "python3 训练.py"),
        ("'python3' '\x1b[2J\x9b\u202etrain.py'", "python3 ?[2J??train.py"),
    ],
)
def test_only_the_program_and_its_script_are_shown(typed, expected):
    assert shown(shlex.split(typed)) == expected


WORDS = st.sampled_from(["sh", "python", "-c", "-m", "-o", "--", "-", "", "'", ";"]) | st.text(max_size=5)


@given(st.lists(WORDS, min_size=1, max_size=5))
def test_any_command_line_is_read_and_shown_as_plain_text(argv):
    assert shown(argv).isprintable()
    assert all(isinstance(go_flags(each[1:]), dict) and each for each in programs(argv))


@pytest.mark.parametrize(
    "typed, value",
    [
        ("-shareDevCount=4", "4"),
        ("--shareDevCount 4", "4"),
        ("-hotReset -1 -volcanoType -logFile /x -newFlag y -shareDevCount 4", "4"),
        ("-shareDevCount=4 -shareDevCount=1", "1"),
        ("-- -shareDevCount=4", None),
        ("serve -shareDevCount=4", None),
        ("-volcanoType true -shareDevCount=4", None),
        ("-logFile -shareDevCount=4", None),
        ("---shareDevCount=4", None),
    ],
)
def test_flags_are_read_as_go_reads_them(typed, value):
    assert go_flags(typed.split()).get("shareDevCount") == value


def test_a_shells_commands_are_found():
    code = "cd /x&&A=1 exec plugin -a='1 2' \\\n -b;sh -c \"other -c\"\nlast 'open"
    assert list(programs(["/bin/bash", "-c", "--", code])) == [
        ["cd", "/x"],
        ["plugin", "-a=1 2", "-b"],
        ["other", "-c"],
        ["last"],
    ]
