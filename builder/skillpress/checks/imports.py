"""The packages that a script cannot start without. An import in a block is taken as optional."""

import re
import sys
import warnings
from collections.abc import Callable, Iterator

_PYTHON_IMPORT = re.compile(rb"\n(?:from +(\w+)|import +([\w., ]+))")
# Those that only some versions of Python have are added, so that all give the same findings.
_PYTHON_MODULES = sys.stdlib_module_names.union(
    [
        "aifc",
        "annotationlib",
        "asynchat",
        "asyncore",
        "audioop",
        "cgi",
        "cgitb",
        "chunk",
        "compression",
        "crypt",
        "distutils",
        "imghdr",
        "imp",
        "lib2to3",
        "mailcap",
        "nntplib",
        "pipes",
        "smtpd",
        "sndhdr",
        "sunau",
        "telnetlib",
        "uu",
        "xdrlib",
    ]
)
_NODE_MODULES = frozenset(
    [
        "assert",
        "async_hooks",
        "buffer",
        "bun",
        "child_process",
        "cluster",
        "console",
        "constants",
        "crypto",
        "dgram",
        "diagnostics_channel",
        "dns",
        "domain",
        "events",
        "fs",
        "http",
        "http2",
        "https",
        "inspector",
        "module",
        "net",
        "os",
        "path",
        "perf_hooks",
        "process",
        "punycode",
        "querystring",
        "readline",
        "repl",
        "stream",
        "string_decoder",
        "sys",
        "timers",
        "tls",
        "trace_events",
        "tty",
        "url",
        "util",
        "v8",
        "vm",
        "wasi",
        "worker_threads",
        "zlib",
    ]
)
# The packages that install a module of another name, or bring it with them.
_PROVIDERS = {
    "Bio": ("biopython",),
    "Crypto": ("pycryptodome", "pycrypto"),
    "OpenSSL": ("pyopenssl",),
    "PIL": ("pillow", "pil", "matplotlib", "pdf2image", "pdfplumber", "python-pptx"),
    "attr": ("attrs",),
    "botocore": ("botocore", "boto3"),
    "bs4": ("beautifulsoup4", "beautifulsoup", "bs4"),
    "cv2": ("opencv", "cv2"),
    "dateutil": ("python-dateutil", "dateutil", "pandas"),
    "docx": ("python-docx",),
    "dotenv": ("python-dotenv", "dotenv"),
    "fitz": ("pymupdf", "fitz"),
    "git": ("gitpython",),
    "github": ("pygithub",),
    "googleapiclient": ("google-api-python-client",),
    "jwt": ("pyjwt",),
    "lxml": ("lxml", "python-docx", "python-pptx"),
    "mpl_toolkits": ("matplotlib",),
    "numpy": ("numpy", "pandas", "scipy", "matplotlib", "scikit-learn", "opencv"),
    "pkg_resources": ("setuptools",),
    "pptx": ("python-pptx",),
    "pydantic": ("pydantic", "fastapi"),
    "serial": ("pyserial",),
    "skimage": ("scikit-image", "skimage"),
    "sklearn": ("scikit-learn", "sklearn"),
    "urllib3": ("urllib3", "requests"),
    "win32com": ("pywin32",),
    "yaml": ("pyyaml",),
}
_JS_NOT_CODE = re.compile(
    rb"""("(?:\\.|[^"\\\n])*+"|'(?:\\.|[^'\\\n])*+')|//[^\n]*|/\*.*?(?:\*/|\Z)"""
    rb"|`(?:\\.|[^`\\])*+`?",
    re.DOTALL,
)
_JS_IMPORT = re.compile(
    rb"""^(?: import \s* (?:[\w\s{},*$]{1,2000}? from \s*)?
        | (?:const|let|var) [\w\s{},:$]{1,2000}+ = \s* require\( | require\( )
    ["'] ((?:@[\w.-]+/)? \w[\w.-]*) ["'/]""",
    re.VERBOSE | re.MULTILINE,
)
_ES_MODULE = re.compile(rb"""(?m)^(?:import(?: +[\w{*"']|[{*"'])|export[ {])|import\.meta\b""")
_COMMONJS = re.compile(rb"(?m)(?<![\w.$])(?:require\(|module\.exports\b|__dirname\b)|^exports\.")


def python_packages(module: str) -> tuple[str, ...]:
    """The names by which a skill can declare a module, the usual one first."""
    return _PROVIDERS.get(module, (module, f"py{module}"))


def python_imports(data: bytes, is_wanted: Callable[[str], bool]) -> Iterator[tuple[str, int]]:
    """Each wanted module outside the standard library, with its line."""
    data = data.removeprefix(b"\xef\xbb\xbf")
    likely = {
        re.split(rb"[. ]", name.strip())[0].decode()
        for one, several in _PYTHON_IMPORT.findall(b"\n" + data)
        for name in (one or several).split(b",")
    }
    wanted = set(filter(is_wanted, likely - _PYTHON_MODULES - {""}))
    if not wanted:
        return
    import ast  # Parsing is slow, and only needed to tell code from text in strings.

    try:
        with warnings.catch_warnings(action="ignore"):
            statements = ast.parse(data).body
    except SyntaxError, ValueError, RecursionError, MemoryError:
        return
    for statement in statements:
        if isinstance(statement, ast.Import):
            names = [alias.name for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom) and not statement.level:
            names = [statement.module or ""]
        else:
            continue
        for module in sorted(wanted.intersection(name.partition(".")[0] for name in names)):
            yield module, statement.lineno


def javascript_imports(data: bytes) -> Iterator[tuple[str, int]]:
    """Each package that Node.js does not have, with its line."""
    code = _javascript_code(data)
    line, counted = 1, 0
    for found in _JS_IMPORT.finditer(code):
        line += code.count(b"\n", counted, found.start())
        counted = found.start()
        if found[1].decode() not in _NODE_MODULES:
            yield found[1].decode(), line


def module_type(data: bytes) -> str | None:
    """The `type` of package.json that a .js file needs, or None if it runs under either."""
    code = re.sub(rb"""(["'])(?:\\.|(?!\1)[^\\\n])*+\1""", b'""', _javascript_code(data))
    if _ES_MODULE.search(code):
        return "module"
    return "commonjs" if _COMMONJS.search(code) else None


def _javascript_code(data: bytes) -> bytes:
    """Without comments and template strings, and with each line in its place."""
    data = data.removeprefix(b"\xef\xbb\xbf")
    return _JS_NOT_CODE.sub(lambda found: found[1] or b"\n" * found[0].count(b"\n"), data)
