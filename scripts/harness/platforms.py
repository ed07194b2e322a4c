"""The platforms that jvmframes is distributed for, and how to compile for each."""

import os
import platform
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from .fetch import fetch
from .paths import ROOT
from .product import executables

RELEASE = ("--release", "--locked")
# That of CentOS 7, and the oldest that Rust supports.
GLIBC = "2.17"


@dataclass(frozen=True)
class Platform:
    """`classifier` is the name that protoc and os-maven-plugin use, and `target` is Rust's."""

    classifier: str
    target: str

    @property
    def system(self) -> str:
        return self.classifier.split("-")[0]


PLATFORMS = {
    each.classifier: each
    for each in [
        Platform("linux-x86_64", "x86_64-unknown-linux-gnu"),
        Platform("linux-aarch_64", "aarch64-unknown-linux-gnu"),
        Platform("windows-x86_64", "x86_64-pc-windows-gnullvm"),
        Platform("osx-x86_64", "x86_64-apple-darwin"),
        Platform("osx-aarch_64", "aarch64-apple-darwin"),
    ]
}


def host() -> Platform:
    system = {"darwin": "osx", "win32": "windows"}.get(sys.platform, sys.platform)
    machine = platform.machine().lower()
    machine = {"amd64": "x86_64", "arm64": "aarch_64", "aarch64": "aarch_64"}.get(machine, machine)
    return PLATFORMS.get(f"{system}-{machine}") or sys.exit(f"there is no classifier for {system} on {machine}")


def compile_for_host() -> Path:
    """With the machine's own Rust and linker, so the result may need a C library as new as the machine's."""
    return executables("cargo", "build", *RELEASE)["jvmframes"]


def cross_compile(goal: Platform, *options: str, variables: Mapping[str, str] | None = None) -> dict[str, Path]:
    """With the toolchain of `scripts/fetch cross`, in which zig compiles the C code and links."""
    tools = fetch("cross")
    environment = {
        **(variables or {}),
        "PATH": os.pathsep.join([str(tools / "bin"), str(tools / "python/ziglang"), os.environ["PATH"]]),
        "CARGO": str(tools / "bin/cargo"),
        "CARGO_TARGET_DIR": str(ROOT / "target/cross"),
        # The machine's own compiler links the build scripts; conda's expects its environment to be active.
        f"CARGO_TARGET_{host().target.upper().replace('-', '_')}_LINKER": "cc",
        "CARGO_PROFILE_RELEASE_STRIP": "symbols",
        # zig's clang refuses libdeflate's AVX-512 checksums. Narrower ones remain.
        "CFLAGS": " ".join(f"-DLIBDEFLATE_ASSEMBLER_DOES_NOT_SUPPORT_{it}" for it in ("AVX512VNNI", "VPCLMULQDQ")),
    }
    target = f"{goal.target}.{GLIBC}" if goal.system == "linux" else goal.target
    command: list[str | Path] = [tools / "python/bin/cargo-zigbuild", "zigbuild", "--target", target, *options]
    if goal.system == "osx":
        # sysinfo names two frameworks of Apple's SDK. Nothing that we call uses them, so empty stubs will do.
        environment["CARGO_ENCODED_RUSTFLAGS"] = f"-Lframework={ROOT / 'scripts/distribution/frameworks'}"
    if goal.system == "windows":
        # conda-forge's library for Windows needs Microsoft's SDK, so this one is compiled from source.
        command.append("-Zbuild-std=std,panic_abort,panic_unwind")
        environment["RUSTC_BOOTSTRAP"] = "1"
        # That variable makes the macro crates compile again, here and then for the next platform.
        environment["CARGO_TARGET_DIR"] += "-windows"
        environment["RUSTFLAGS"] = "-Ctarget-feature=+crt-static"
    return executables(*command, *RELEASE, env=environment)
