#!/usr/bin/env bash
# Installs Debian's Chromium for the tests of the pages, where that takes no password. Without it they skip.
set -euo pipefail
command -v chromium >/dev/null && exit 0
command -v apt-get >/dev/null || exit 0
apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
if [ "$(id -u)" != 0 ]; then
    sudo -n true 2>/dev/null || exit 0
    apt=(sudo "${apt[@]}")
fi
"${apt[@]}" update
"${apt[@]}" install --yes --no-install-recommends chromium fonts-dejavu-core >/dev/null
