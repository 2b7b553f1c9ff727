#!/bin/sh
# A release by hand: pipeline.sh SKILLS_FOLDER REPOSITORY VERSION WORK_FOLDER
set -eu
git clone -q "$2" "$4" 2>/dev/null
agnix "$1" >/dev/null || true
rsync -a --delete --exclude .git "$1/" "$4/"
cd "$4"
sed -i "1a release_version: \"$3\"" ./*/SKILL.md
npx --no skills add . --list >/dev/null
git add -A
git commit -q -m "Release $3"
git tag -a -m "Release $3" "v$3"
git push -q --atomic origin HEAD:refs/heads/main "v$3"
