#!/usr/bin/env bash
# Installs two packages that PyPI lacks into the environment of the given Python: spaCy's small English model, and
# gensim's build for Python 3.14. Both come from conda-forge. Without micromamba or conda, the model comes from
# spaCy's own releases, and the tests that need gensim skip.
set -euo pipefail
python=$1
conda=$(command -v micromamba || command -v conda || true)
site_packages=$("$python" -c "import sysconfig; print(sysconfig.get_path('purelib'))")
temporary_directory=$(mktemp -d)
trap 'rm -rf "$temporary_directory"' EXIT

is_installed() {
    "$python" -c "import importlib.util, sys; sys.exit(not importlib.util.find_spec('$1'))"
}

# Arguments: the import name, and the conda match specification.
install_from_conda_forge() {
    local prefix="$temporary_directory/environment-$1"
    [ -n "$conda" ] || return 1
    "$conda" create --quiet --yes --no-deps --prefix "$prefix" --override-channels --channel conda-forge "$2" || return 1
    find "$prefix" \( -name "$1" -o -name "$1-*-info" \) -prune -exec cp -R {} "$site_packages" \;
}

if ! is_installed en_core_web_sm; then
    spacy_version=$("$python" -c "from importlib.metadata import version; print(version('spacy').rpartition('.')[0])")
    install_from_conda_forge en_core_web_sm "spacy-model-en_core_web_sm=$spacy_version" ||
        "$python" -m spacy download en_core_web_sm
fi

if ! is_installed gensim; then
    python_tag=$("$python" -c "import sys; print(f'py{sys.version_info.major}{sys.version_info.minor}')")
    install_from_conda_forge gensim "gensim=4.4.0=$python_tag*" ||
        echo "gensim is not installed, so its interoperability tests will skip. It needs micromamba or conda." >&2
fi
