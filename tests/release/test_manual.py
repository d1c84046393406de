"""The manual's tables, held to the code."""

import re

import yaml

from ansible_collections.npufleet.ascend.plugins.module_utils._errors import Reason
from ansible_collections.npufleet.ascend.plugins.module_utils._planning.policy import POLICY_OPTIONS
from ansible_collections.npufleet.ascend.plugins.plugin_utils._fleet.intent import POLICY_VARIABLES
from ansible_collections.npufleet.ascend.plugins.plugin_utils._fleet.spelling import VARIABLES, role_default
from ansible_collections.npufleet.ascend.plugins.plugin_utils._kubernetes.settings import ClusterSettings
from ansible_collections.npufleet.ascend.plugins.plugin_utils._rollout.setup import CLUSTER_VARIABLES
from support.fleet import REPOSITORY

SPECS = {
    name: option
    for path in REPOSITORY.glob("roles/*/meta/argument_specs.yml")
    for entry in yaml.safe_load(path.read_text())["argument_specs"].values()
    for name, option in entry["options"].items()
}
OF_PLAYBOOKS = {"ascend_hosts", "ascend_root", "ascend_timeout"}


def table(page):
    """The first two cells of each row that starts with code."""
    return re.findall(r"^\| (`.*?`) \|(.*?)\|", (REPOSITORY / "docs" / page).read_text(), re.MULTILINE)


def test_the_table_of_variables_has_each_with_its_default():
    listed = {
        name: default.strip(" `") for names, default in table("variables.md") for name in re.findall(r"\w+", names)
    }
    assert listed.keys() == SPECS.keys() | OF_PLAYBOOKS | {"capture_file", "selftest_chip"}
    for name, option in SPECS.items():
        assert (yaml.safe_load(listed[name]) if listed[name] else "") == option.get("default", ""), name


def test_the_argument_specs_have_the_defaults_that_runs_use():
    used = {variable: POLICY_OPTIONS[option].get("default") for option, variable in POLICY_VARIABLES.items()}
    for name, option in SPECS.items():
        if "default" in option:
            assert option["default"] == used.get(name, role_default(name)), name
    defaults = {field: role_default(name) for field, name in CLUSTER_VARIABLES.items()}
    assert ClusterSettings.from_options({**defaults, "name": "node"}) == ClusterSettings("node")


def test_misspellings_are_looked_for_in_every_variable():
    assert SPECS.keys() | OF_PLAYBOOKS == VARIABLES


def test_troubleshooting_has_every_reason():
    assert {first.strip("`") for first, _cause in table("troubleshooting.md")} >= {reason.value for reason in Reason}


def test_every_link_leads_to_a_page_and_a_heading():
    for page in [*REPOSITORY.glob("README*.md"), *REPOSITORY.glob("docs/**/*.md"), *REPOSITORY.glob("roles/*/*.md")]:
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), (page, name)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w-]", "", each.lower().replace(" ", "-")) for each in headings], (
                    page,
                    anchor,
                )
