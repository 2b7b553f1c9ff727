#!/bin/sh
# A release in place by hand: in_place.sh VERSION
set -eu
agnix . >/dev/null || true
sed -i "s/\"version\": \".*\"/\"version\": \"$1\"/" package.json
git commit -q -a -m "Release $1"
git tag -a -m "Release $1" "v$1"
git push -q --atomic origin HEAD "v$1"
