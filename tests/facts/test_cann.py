"""CANN's versions and platform data, from files laid out as its installers leave them."""

import pytest

from support.modules import facts

BASE = "usr/local/Ascend"
MMAD_910A = "u32u8u8,s32s8s8,s32u8s8,f16f16f16,f32f16f16,f16f16u2,u8,s8,f162f16,f162f32,f16u2,u8s8"
MMAD_A3 = f"{MMAD_910A},h322f32,f32f32f32,f322f32"
ABILITIES = "F162F16 F162F32 H322F32 F322F32 U32U8U8 S32S8S8 S32U8S8 F16F16F16 F32F16F16 F16F16U2 U8 S8 U8S8 F16U2"
# Short version, architecture, cube cores, vector cores, FFTS mode, MMAD.
SOCS = {
    "Ascend910": ("Ascend910", 1001, 32, 0, "", MMAD_910A),
    "Ascend910A": ("Ascend910", 1001, 32, 0, "", MMAD_910A),
    "Ascend910B": ("Ascend910", 1001, 30, 0, "", MMAD_910A),
    "Ascend910B3": ("Ascend910B", 2201, 20, 40, "ffts-plus", MMAD_A3),
    "Ascend910_9382": ("Ascend910_93", 2201, 24, 48, "ffts-plus", MMAD_A3),
    "Ascend310P3": ("Ascend310P", 2002, 8, 7, "", f"{MMAD_910A},s4"),
    "Ascend950PR_9579": ("Ascend950", 3510, 28, 56, "", "s8,bf162f32,e4m3e4m3"),
}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def ini(soc):
    short, arch, cube, vector, ffts, mmad = SOCS[soc]
    return (
        f"[version]\nSoC_version={soc}\nShort_SoC_version={short}\nNpuArch={arch}\n\n"
        f"[SoCInfo]\nai_core_cnt={cube}\ncube_core_cnt=99\nvector_core_cnt={vector}\nffts_mode={ffts}\n\n"
        "[AICoreSpec]\nubblock_size=32\n\n[CUBECoreintrinsicDtypeMap]\n0=Intrinsic_mmad|u8\n\n"
        f"[AICoreintrinsicDtypeMap]\n0=Intrinsic_mmad_sp|s8\n17=Intrinsic_mmad|{mmad}"
    )


def install(folder, version, package="toolkit", arch="aarch64-linux", socs=SOCS):
    info = f"package_name=Ascend-cann-{package}\nversion={version}\ninnerversion=V100R001C23SPC002B210\n"
    write(folder / arch / f"ascend_{package}_install.info", info)
    for soc in socs:
        write(folder / arch / f"data/platform_config/{soc}.ini", ini(soc))
    return folder / arch / "data/platform_config"


def summary(node):
    return [(each["path"], each["version"], each["active"]) for each in facts(node)["cann"]]


def platform(node):
    return facts(node)["chips"][0]["platform"]


def test_an_a3_gets_its_own_platform_data(make_node):
    node = make_node("a3", chips=2)
    install(node.root / BASE / "cann-8.5.0", "8.5.0")
    expected = {
        "soc_version": "Ascend910_9382",
        "short_soc_version": "Ascend910_93",
        "npu_arch": 2201,
        "cube_cores": 24,
        "vector_cores": 48,
        "block_size_bytes": 32,
        "ffts_plus": True,
        "mmad_abilities": [f"INST_MMAD_{name}" for name in ABILITIES.split()],
        "mmad_raw": MMAD_A3.split(","),
    }
    assert [chip["platform"] for chip in facts(node)["chips"]] == [expected] * 2


@pytest.mark.parametrize(
    ("machine", "options"),
    [
        ("a3", {"without_symbols": ["dcmi_get_device_chip_info_v2"]}),
        ("a3", {"npu_name": ""}),
        ("a3", {"npu_name": "9391"}),
        ("910b3", {"chip_name": "910B"}),
    ],
)
def test_a_later_chip_never_gets_first_generation_data(make_node, machine, options):
    node = make_node(machine, chips=1, **options)
    install(node.root / BASE / "cann-8.5.0", "8.5.0")
    assert platform(node) is None


@pytest.mark.parametrize(
    ("machine", "soc"),
    [
        ("910-30core", "Ascend910B"),
        ("910-32core", "Ascend910A"),
        ("910b3", "Ascend910B3"),
        ("310p", "Ascend310P3"),
        ("950", "Ascend950PR_9579"),
    ],
)
def test_each_model_gets_its_own_file(make_node, machine, soc):
    node = make_node(machine, chips=1)
    install(node.root / BASE / "cann-8.5.0", "8.5.0")
    found = platform(node)
    keys = ("soc_version", "short_soc_version", "npu_arch", "cube_cores", "vector_cores", "ffts_plus")
    assert [found[key] for key in keys] == [soc, *SOCS[soc][:4], bool(SOCS[soc][4])]


def test_a_950_is_found_under_its_old_file_name_and_keeps_its_new_types(make_node):
    node = make_node("950", chips=1)
    write(install(node.root / BASE / "cann-8.5.0", "8.5.0", socs=()) / "Ascend910_9579.ini", ini("Ascend950PR_9579"))
    found = platform(node)
    assert (found["mmad_abilities"], found["mmad_raw"]) == (["INST_MMAD_S8"], ["s8", "bf162f32", "e4m3e4m3"])


def test_the_new_layout_is_listed_once_with_the_linked_version_first(make_node):
    node = make_node("910b3", chips=1)
    base = node.root / BASE
    write(install(base / "cann-9.1.0", "9.1.0") / "Ascend910B3.ini", ini("Ascend910A"))
    install(base / "cann-8.5.0", "8.5.0", arch="x86_64-linux")
    write(base / "cann-8.5.0/share/info/bisheng-compiler/version.info", "Version=8.5.1\n")
    (base / "cann").symlink_to(f"/{BASE}/cann-8.5.0")
    (base / "ascend-toolkit").mkdir()
    (base / "ascend-toolkit/latest").symlink_to("../cann")
    found = facts(node)
    assert found["cann"][0] == {
        "path": f"/{BASE}/cann-8.5.0",
        "package": "Ascend-cann-toolkit",
        "version": "8.5.0",
        **{"major": 8, "minor": 5, "patch": 0, "suffix": None},
        "components": {"bisheng_compiler": "8.5.1"},
        "active": True,
    }
    assert [(each["version"], each["active"]) for each in found["cann"][1:]] == [("9.1.0", False)]
    assert found["chips"][0]["platform"]["soc_version"] == "Ascend910B3"


@pytest.mark.parametrize("latest", ["link", "folder of links"])
@pytest.mark.parametrize(("folder", "package"), [("ascend-toolkit", "toolkit"), ("nnae", "nnae"), ("nnrt", "nnrt")])
def test_the_old_layouts_follow_latest(make_node, folder, package, latest):
    node = make_node("310p", chips=1)
    base = node.root / BASE / folder
    for version in ("8.0.RC2", "8.0.RC3", "8.0.0", "7.0.1"):
        install(base / version, version, package, "arm64-linux")
    (base / "8.0").symlink_to("8.0.0")
    if latest == "link":
        (base / "latest").symlink_to("7.0.1")
    else:
        (base / "latest").mkdir()
        (base / "latest/arm64-linux").symlink_to("../7.0.1/arm64-linux")
    order = ("7.0.1", "8.0.0", "8.0.RC3", "8.0.RC2")
    assert summary(node) == [(f"/{BASE}/{folder}/{version}", version, version == "7.0.1") for version in order]
    assert platform(node)["soc_version"] == "Ascend310P3"


def test_an_installation_without_its_info_file_is_known_by_its_runtime(make_node):
    node = make_node("310p", chips=1)
    old, new = node.root / BASE / "ascend-toolkit/8.1.RC1", node.root / BASE / "cann-9.1.0"
    write(old / "version.cfg", "# version: 1.0\nruntime_running_version=[7.7.T20.0.B210:8.1.RC1]\n")
    write(old / "runtime/version.info", "Version=7.7.T20.0.B210\n")
    write(old / "compiler/data/platform_config/Ascend310P3.ini", ini("Ascend310P3"))
    write(new / "version.cfg", "")
    write(new / "share/info/runtime/version.info", "Version=9.1.0\n")
    assert [each[1] for each in summary(node)] == ["9.1.0", "8.1.RC1"]
    assert platform(node)["vector_cores"] == 7


@pytest.mark.parametrize(
    "line", ["Install_Path=/data/ai", "Install_Path=/data/ai/ascend-toolkit/", "Toolkit_InstallPath=/data/ai/nnae/1"]
)
def test_a_custom_base_is_found_on_a_host_without_npus(tmp_path, line):
    install(tmp_path / "data/ai/ascend-toolkit/8.3.RC2", "8.3.RC2")
    write(tmp_path / "etc/Ascend/ascend_cann_install.info", f"{line}\n")
    assert summary(tmp_path) == [("/data/ai/ascend-toolkit/8.3.RC2", "8.3.RC2", False)]


def test_the_home_folder_is_searched_and_the_environment_outranks_the_links(tmp_path, monkeypatch):
    install(tmp_path / "home/ai/Ascend/cann-9.1.0", "9.1.0")
    (tmp_path / "home/ai/Ascend/cann").symlink_to("cann-9.1.0")
    install(tmp_path / "opt/mine", "8.5.0")
    monkeypatch.setenv("HOME", "/home/ai")
    monkeypatch.setenv("ASCEND_HOME_PATH", "/opt/mine")
    assert summary(tmp_path) == [("/opt/mine", "8.5.0", True), ("/home/ai/Ascend/cann-9.1.0", "9.1.0", False)]


@pytest.mark.parametrize(
    ("version", "parts"),
    [
        ("8.0.T6", [8, 0, None, "T6"]),
        ("8.2.RC1.alpha002", [8, 2, None, "RC1.alpha002"]),
        ("9.0.0-beta.1", [9, 0, 0, "beta.1"]),
        ("master", [None] * 4),
    ],
)
def test_versions_come_whole_and_in_parts(tmp_path, version, parts):
    install(tmp_path / BASE / f"cann-{version}", version, socs=())
    found = facts(tmp_path)["cann"][0]
    assert [found[key] for key in ("version", "major", "minor", "patch", "suffix")] == [version, *parts]


def test_the_file_is_read_by_canns_own_rules(make_node):
    node = make_node("310p", chips=1)
    text = (
        "[version]\n#SoC_version=no\nSoC_version = Ascend310P3 \nSoC_version=second\nNpuArch=65535\nstray words\n"
        "[SoCInfo]\nai_core_cnt=\n [AICoreSpec]\nai_core_cnt=8\nVector_core_cnt=7\nffts_mode=ffts"
    )
    write(install(node.root / BASE / "cann-8.5.0", "8.5.0", socs=()) / "Ascend310P3.ini", text)
    assert platform(node) == {
        "soc_version": "Ascend310P3",
        **dict.fromkeys(("short_soc_version", "npu_arch")),
        **{"cube_cores": 8, "vector_cores": 0, "block_size_bytes": 32, "ffts_plus": False},
        **{"mmad_abilities": [], "mmad_raw": []},
    }


def test_a_platform_file_that_gives_nothing_is_one_error(make_node):
    node = make_node("310p")
    write(install(node.root / BASE / "cann-8.5.0", "8.5.0", socs=()) / "Ascend310P3.ini", "")
    found = facts(node)
    assert [chip["platform"] for chip in found["chips"]] == [None, None]
    assert ["Ascend310P3.ini" in error for error in found["errors"]] == [True]


RUNNING = "# version: 1.0\nruntime_running_version=[7.7.0.1.238:8.1.RC1]\nhccl_running_version=[7.7.0.1.238:8.1.RC1]\n"


@pytest.mark.parametrize("install_info", [True, False])
@pytest.mark.parametrize("version_cfg", [True, False])
def test_a_release_is_found_behind_its_internal_number_with_the_components_of_latest(
    make_node, install_info, version_cfg
):
    node = make_node("310p", chips=1)
    base = node.root / BASE / "ascend-toolkit"
    write(base / "8.1.RC1/runtime/version.info", "Version=7.7.0.1.238\nversion_dir=8.1.RC1\n")
    (base / "latest").mkdir()
    (base / "latest/runtime").symlink_to("../8.1.RC1/runtime")
    if install_info:
        install(base / "8.1.RC1", "8.1.RC1", socs=())
    if version_cfg:
        write(base / "latest/version.cfg", RUNNING)
    (found,) = facts(node)["cann"]
    assert (found["path"], found["version"], found["active"]) == (f"/{BASE}/ascend-toolkit/8.1.RC1", "8.1.RC1", True)
    assert found["components"] == ({"runtime": "8.1.RC1", "hccl": "8.1.RC1"} if version_cfg else {})
