"""Pantile as other projects get it. Each test builds project/ outside the checkout, and runs it without its source."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("BUILD", ROOT / "build"))


def run(*words: str | Path, folder: Path | None = None, **variables: str) -> str:
    result = subprocess.run(words, cwd=folder, env={**os.environ, **variables}, capture_output=True, text=True)
    if result.returncode:
        raise AssertionError(f"{words} failed:\n{result.stdout}{result.stderr}")
    return result.stdout + result.stderr


class OutsideTest(unittest.TestCase):
    folder: Path

    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = Path(tempfile.mkdtemp(prefix="pantile test "))
        cls.addClassCleanup(shutil.rmtree, cls.folder)

    def build_project(self, *options: str) -> tuple[Path, Path]:
        source = Path(tempfile.mkdtemp(dir=self.folder)) / "project"
        shutil.copytree(ROOT / "tests/package/project", source)
        (source / "include").mkdir()
        shutil.copy(ROOT / "examples/transpose.okl", source / "include")
        tree = source.parent / "tree"
        run("cmake", "-S", source, "-B", tree, *options)
        run("cmake", "--build", tree, "--parallel", str(os.cpu_count()), PANTILE_DEVICE="cpu")
        return source, tree

    def check_runs(self, program: Path, **variables: str) -> None:
        self.assertEqual(run(program, folder=Path("/"), **variables), "correct\n")

    def check_prefix(self, prefix: Path) -> None:
        source, tree = self.build_project(f"-DCMAKE_PREFIX_PATH={prefix}")
        shutil.rmtree(source)
        (tree / "all.bundle").unlink()
        self.check_runs(tree / "transpose")
        for kind in ("shared", "static"):
            self.check_runs(tree / f"bundled_{kind}", PANTILE_CC="/absent")
            self.assertEqual("libpantile.so.0" in run("readelf", "-d", tree / f"bundled_{kind}"), kind == "shared")


class PrefixTest(OutsideTest):
    prefix: Path
    library: Path

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        run("cmake", "--install", BUILD, "--prefix", cls.folder / "first")
        cls.prefix = (cls.folder / "first").rename(cls.folder / "moved")
        cls.library = next(cls.prefix.rglob("libpantile.so"))

    def help_of(self, *command: str) -> str:
        return run(self.prefix / "bin/pantile", *command, "--help")

    def commands(self) -> dict[str, list[str]]:
        """Each subcommand with its options."""
        names = re.findall(r"^  pantile ([a-z]+)", self.help_of().split("Examples:")[0], re.M)
        self.assertLessEqual({"run", "compile", "cache"}, set(names))
        return {name: re.findall(r"^  (-\S+)", self.help_of(name), re.M) for name in names}

    def test_no_text_names_a_folder_of_this_machine(self) -> None:
        for path in (*self.prefix.rglob("*.cmake"), *self.prefix.rglob("*.pc")):
            for folder in (ROOT, BUILD, self.folder):
                self.assertNotIn(f"{folder}/", path.read_text(), path)

    def test_the_libraries_export_the_api_alone(self) -> None:
        declared = re.findall(r"^PNT_API [^(]*?(\w+)\(", (ROOT / "include/pantile.h").read_text(), re.M)
        self.assertEqual(run("nm", "-D", "--defined-only", "-j", self.library).split(), sorted(declared))
        dynamic = run("readelf", "-d", self.library)
        self.assertIn("soname: [libpantile.so.0]", dynamic)
        self.assertNotRegex(dynamic, r"libmpi|libcuda|libOpenCL|jansson|RUNPATH|RPATH")
        # The weak symbols of NVTX's headers are made to be merged with the user's.
        archived = run("nm", "-g", "--defined-only", self.library.with_suffix(".a"))
        self.assertEqual(re.findall(r"^\w+ [^VW] (?!pnt_).*", archived, re.M), [])

    def test_cmake_and_pkg_config_find_it(self) -> None:
        source, tree = self.build_project(f"-DCMAKE_PREFIX_PATH={self.prefix}")
        embedded = tree / "pantile_embed/transpose"
        for option, linking in (([], []), (["--static"], ["-Wl,--as-needed", str(self.library.with_suffix(".a"))])):
            path = str(self.library.parent / "pkgconfig")
            flags = shlex.split(run("pkg-config", "--cflags", "--libs", *option, "pantile", PKG_CONFIG_PATH=path))
            run("cc", source / "main.c", embedded / "kernels.c", "-I", embedded, *linking, *flags, "-o", tree / "plain")
            self.check_runs(tree / "plain", LD_LIBRARY_PATH="" if option else str(self.library.parent))

        # A change to an included file reaches the program.
        included = source / "include/transpose.okl"
        included.write_text(included.read_text().replace("= t[x][y]", "= t[x][y] + 1"))
        run("cmake", "--build", tree, "--target", "transpose")
        self.assertRaisesRegex(AssertionError, "WRONG", run, tree / "transpose")

    def test_the_man_page_has_every_option(self) -> None:
        page = self.prefix / "share/man/man1/pantile.1"
        self.assertEqual(run("groff", "-man", "-ww", "-z", page), "")
        parts = re.split(r"^   pantile (\w+)", run("groff", "-man", "-Tascii", "-P-cbou", page), flags=re.M)
        listed = {parts[at]: re.findall(r"^ {7}(-\S+)", parts[at + 1], re.M) for at in range(1, len(parts), 2)}
        for name, options in self.commands().items():
            self.assertEqual(listed[name][-len(options) :], options)

    def complete(self, *words: str) -> list[str]:
        script = """
            source "$1"; shift
            COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
            _pantile "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
            echo "${COMPREPLY[@]}"
        """
        file = self.prefix / "share/bash-completion/completions/pantile"
        return run("bash", "-c", script, "bash", file, self.prefix / "bin/pantile", *words).split()

    def test_completion_has_every_option(self) -> None:
        commands = self.commands()
        self.assertEqual(self.complete(""), [*commands, "--version", "--help"])
        for name, options in commands.items():
            self.assertEqual(self.complete(name, "-"), options)
        self.assertEqual(self.complete("run", "--specialize", "a"), ["auto", "always"])
        self.assertEqual(self.complete("run", "-d", "c")[:1], ["cpu"])
        self.assertEqual(self.complete("cache", ""), ["info", "clear"])
        self.assertEqual(self.complete("run", ""), [])


class ArchivesTest(OutsideTest):
    def test_the_deb_and_the_tarball_serve_a_project(self) -> None:
        run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", self.folder)
        deb, tarball = next(self.folder.glob("pantile_*.deb")), next(self.folder.glob("pantile-*.tar.gz"))
        self.assertRegex(run("dpkg-deb", "--field", deb, "Depends"), r"libc6.*libjansson")
        run("dpkg-deb", "--extract", deb, self.folder / "root")
        self.check_prefix(self.folder / "root/usr")
        run("tar", "-xf", tarball, folder=self.folder)
        self.check_prefix(self.folder / tarball.name.removesuffix(".tar.gz"))


class FortranTest(OutsideTest):
    def test_the_installed_module_serves_a_project(self) -> None:
        prefix, source, tree = (self.folder / name for name in ("prefix", "project", "tree"))
        for component in ("runtime", "development"):
            run("cmake", "--install", BUILD, "--prefix", prefix, "--component", component)
        shutil.copytree(ROOT / "tests/package/fortran", source)
        shutil.copy(ROOT / "examples/transpose.f90", source)
        run("cmake", "-S", source, "-B", tree, f"-DCMAKE_PREFIX_PATH={prefix}")
        run("cmake", "--build", tree)
        printed = run(tree / "transpose", ROOT / "examples/transpose.okl", PANTILE_DEVICE="cpu")
        self.assertEqual(printed, "correct on cpu\n")


class FetchTest(OutsideTest):
    def test_a_git_url_serves_a_project(self) -> None:
        """FetchContent calls add_subdirectory. The repository has the working tree's files, committed or not."""
        repository = self.folder / "repository"
        for name in run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", folder=ROOT).split("\0"):
            if (ROOT / name).is_file():
                (repository / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(ROOT / name, repository / name)
        run("git", "init", "--initial-branch=main", folder=repository)
        run("git", "add", "--all", folder=repository)
        run("git", "-c", "user.name=test", "-c", "user.email=test@invalid", "commit", "-m", "All", folder=repository)

        source, tree = self.build_project(f"-DPANTILE_URL={repository.as_uri()}")
        shutil.rmtree(source)
        self.check_runs(tree / "transpose")
        self.assertNotRegex((tree / "CMakeFiles/transpose.dir/flags.make").read_text(), "-W|-std|openmp")
        leaks = r"^(?:CMAKE_BUILD_TYPE:STRING=\w|CMAKE_INSTALL_LIBDIR|JANSSON|CPACK).*"
        self.assertEqual(re.findall(leaks, (tree / "CMakeCache.txt").read_text(), re.M), [])
        self.assertFalse((tree / "compile_commands.json").exists())


if __name__ == "__main__":
    unittest.main()
