"""The collections that the benchmark runs on, each a git repository with a manifest."""

import random
import re
import shutil
import subprocess

CORPUS_NAMES = {"small": "houmao-2.1.0", "large": "awesome-copilot", "huge": "awesome-copilot"}
SIZES = [*CORPUS_NAMES, "deep"]
SHAPES = ["tiny-files", "big-assets", "dense-links", "many-packs"]


def sh(command, folder):
    subprocess.run(command, shell=True, cwd=folder, check=True, stdout=subprocess.DEVNULL)


def make(name, folder, corpus):
    if name in CORPUS_NAMES:
        subprocess.run([corpus / "unpack", CORPUS_NAMES[name], folder], check=True)
    else:
        _shape(name, folder)
    if name == "huge":
        _multiply(folder / "skills")
    if not (folder / "release").exists():
        sh("skillpress init --name bench", folder)
    sh("git init -q && git add -A && git commit -q --allow-empty -m input", folder)


def _multiply(skills):
    for skill in list(skills.iterdir()):
        for number in range(1, 10):
            copy = shutil.copytree(skill, skills / f"c{number}-{skill.name}"[:64].rstrip("-"))
            entry = copy / "SKILL.md"
            name = f"name: {copy.name}".encode()
            entry.write_bytes(re.sub(rb"(?m)^name:.*", name, entry.read_bytes(), count=1))


class _Text:
    """Prose and code from a vocabulary with natural frequencies, so that it compresses as they do."""

    def __init__(self, chance):
        self.chance = chance
        letters = "eeeettaaooiinnsshrrdllcumwfgypbvk"
        vocabulary = ["".join(chance.choices(letters, k=chance.randint(2, 9))) for _ in range(8000)]
        weights = [1 / rank for rank in range(1, len(vocabulary) + 1)]
        self.stream = chance.choices(vocabulary, weights, k=400_000)

    def words(self, count):
        start = self.chance.randrange(len(self.stream) - count)
        return self.stream[start : start + count]

    def python(self, size):
        functions = []
        while size > 0:
            a, b, c, d, *about = self.words(14)
            functions.append(
                f'def {a}_{b}({c}_id, limit=10):\n    """{" ".join(about).capitalize()}."""\n'
                f'    rows = json.loads({c}_id)["{d}"]\n'
                f'    return [row["{b}"] for row in rows[:limit] if row.get("{a}")]\n\n\n'
            )
            size -= len(functions[-1])
        return "".join(functions)

    def markdown(self, size):
        sections = []
        while size > 0:
            a, b, c, *rest = self.words(120)
            sections.append(
                f"## {a.capitalize()} {b}\n\n{' '.join(rest[:70]).capitalize()}. Set `{a}_{c}`, and see "
                f"[{b}](https://example.com/{a}/{c}).\n\n- **{c}**: {' '.join(rest[70:])}\n\n"
                f"```python\n{self.python(500).strip()}\n```\n\n"
                f'```sh\ncurl -s "$HOST/api/{a}" > out/{b}.json\n```\n\n'
            )
            size -= len(sections[-1])
        return "".join(sections)


def _shape(name, folder):
    chance = random.Random(0)

    def write(path, data):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data if isinstance(data, bytes) else data.encode())

    def skill(number, body="", group=""):
        header = f"---\nname: s{number}\ndescription: Skill {number}.\n---\n"
        write(f"skills/{group}s{number}/SKILL.md", header + body)

    if name == "deep":
        text = _Text(chance)
        for number in range(1300):
            references = [f"references/topic-{topic}.md" for topic in range(7 + (number < 300))]
            steps = "".join(
                f"- For case {n}, read [it]({path}).\n" for n, path in enumerate(references)
            )
            skill(number, f"{steps}\nRun `python3 scripts/tool.py`.\n\n{text.markdown(5000)}")
            for path in references:
                write(f"skills/s{number}/{path}", text.markdown(chance.randrange(4000, 26_400)))
            write(f"skills/s{number}/scripts/tool.py", "import json\n\n\n" + text.python(11_000))
    elif name == "tiny-files":
        for number in range(20_000):
            write(
                f"skills/s{number % 20}/data/{number // 400}/{number}.md",
                chance.randbytes(20).hex(),
            )
        for number in range(20):
            skill(number)
    elif name == "big-assets":
        for number in range(4):
            skill(number)
            write(f"skills/s{number}/assets/video.bin", chance.randbytes(40 << 20))
    elif name == "dense-links":
        for number in range(50):
            write(f"tools/{number}.md", f"[next]({(number + 1) % 50}.md)\n")
        for number in range(300):
            links = (
                f"[a](../s{chance.randrange(300)}/SKILL.md) [b](../../tools/{line % 50}.md#top)\n"
                for line in range(100)
            )
            skill(number, "".join(links))
    else:
        for number in range(2000):
            skill(number, group=f"pack{number % 500}/")
