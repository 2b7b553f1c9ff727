import os

import pytest

from support.project import MANIFEST, Executable, manifest, skill

SHELL = "#!/bin/sh\necho hi\n"
COMMONJS = 'const os = require("os");\n'
ES_MODULE = 'import os from "node:os";\n'


def reported(project, rule, cases):
    """The skills, each given as its text and its scripts, in which the rule finds a fault."""
    project.write({MANIFEST: manifest()})
    for name, (text, scripts) in cases.items():
        project.write({f"public/{name}/SKILL.md": skill(name, f"{text}\n")})
        project.write({f"public/{name}/scripts/{path}": data for path, data in scripts.items()})
    return [path.split("/")[1] for found, _, path, _ in project.findings() if found == rule]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no execute bit")
def test_a_script_that_is_run_directly_must_be_executable(project):
    cases = {
        "block": ("```sh\n./scripts/x.sh\n```", {"x.sh": SHELL}),
        "no-line": ("Do `scripts/x.py --all`.", {"x.py": Executable("print(1)\n")}),
        "span": ("Do `{baseDir}/scripts/x a`.", {"x": SHELL}),
        "ready": ("Run `./scripts/x.sh`.", {"x.sh": Executable(SHELL)}),
        "interpreted": ("Run `bash scripts/x.sh a`, see `scripts/x.sh`.", {"x.sh": SHELL}),
        "listed": ("```\nscripts/x.sh - does it\nsh \\\n  scripts/x.sh a\n```", {"x.sh": SHELL}),
    }
    assert reported(project, "script-not-executable", cases) == ["block", "no-line", "span"]
    assert [found[2] for found in project.findings("--fix")] == ["public/no-line/scripts/x.py"]
    assert os.access(project / "public/block/scripts/x.sh", os.X_OK)


def test_a_module_type_must_not_depend_on_the_users_project(project):
    text = "Run `node scripts/x.js`."
    cases = {
        "common": (text, {"x.js": COMMONJS}),
        "mixed": (text, {"x.js": COMMONJS, "y.js": ES_MODULE}),
        "module": (text, {"x.js": ES_MODULE}),
        "stated": (text, {"x.js": COMMONJS, "package.json": "{}"}),
        "top": ("Run `./x.js a`.", {"../x.js": Executable(f"#!/usr/bin/env node\n{ES_MODULE}")}),
        "either": (text, {"x.js": '// require("os")\nconsole.log("require(x)");\n'}),
        "bun": ("Run `bun scripts/x.js`.", {"x.js": COMMONJS}),
    }
    assert reported(project, "module-type", cases) == ["common", "mixed", "module", "top"]
    assert [found[2] for found in project.findings("--fix")] == ["public/mixed/scripts/x.js"]
    assert '"type": "commonjs"' in project.read("public/common/scripts/package.json")
    assert '"type": "module"' in project.read("public/module/scripts/package.json")


def test_an_import_must_be_declared_or_mentioned(project):
    python, node = "Run `python scripts/x.py` on a YAML file.", "Run `node scripts/x.mjs`."
    cases = {
        "bare": (python, {"x.py": "\ufeffimport os, yaml\r\nimport httpx\r\n"}),
        "node": (node, {"x.mjs": ES_MODULE + 'import {\n  a,\n} from "@acme/kit/sub";\n'}),
        "said": (f"{python} It needs PyYAML.", {"x.py": "import yaml\n"}),
        "listed": (python, {"x.py": "import yt_dlp\n", "requirements.txt": "yt-dlp>=1\n"}),
        "inline": (python, {"x.py": '# /// script\n# dependencies = ["rich"]\nimport rich\n'}),
        "optional": (python, {"x.py": "try:\n    import rich\nexcept ImportError:\n    pass\n"}),
        "sibling": (python, {"x.py": "from lib.a import b\n", "lib/a.py": "b = 1\n"}),
        "quoted": (python, {"x.py": "text = '''\nimport rich\n'''\n"}),
        "template": (node, {"x.mjs": 'const text = `\nimport a from "react";\n`;\n'}),
        "unnamed": ("Do it.", {"x.py": "import rich\n"}),
    }
    assert reported(project, "undeclared-import", cases) == ["bare", "node"]
    assert "need pyyaml, httpx" in project.run("check").text
