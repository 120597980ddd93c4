# shellcheck shell=bash
# What every script starts with: strict mode, the checkout as working folder, and the functions
# of this folder.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

JOBS=${FAIRWAY_JOBS:-$(nproc)}
CACHE=$(realpath -m "${FAIRWAY_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/fairway}")

source scripts/lib/debian.sh
source scripts/lib/conda.sh

step() {
    printf '== [%d:%02d] %s\n' $((SECONDS / 60)) $((SECONDS % 60)) "$*" >&2
}

die() {
    echo "${0##*/}: $*" >&2
    exit 1
}

# usage CODE: prints the comment at the top of the calling script, and exits.
usage() {
    sed -n '1d; /^#/!q; s/^# \?//p' "scripts/${0##*/}" >&$(($1 == 0 ? 1 : 2))
    exit "$1"
}

# libraries_install: brings the libraries that a build can do without.
libraries_install() {
    duckdb_install || step "DuckDB was not installed: SQL, JSON and Parquet input need it"
    (conda_environment snappy snappy=1.2.2) >/dev/null || step "using the system's slower Snappy"
}

# configure_tree DIR [CMAKE_OPTION...]
configure_tree() {
    local dir=$1 generator="Unix Makefiles"
    shift
    if command -v ninja >/dev/null; then generator=Ninja; fi
    libraries_install
    # Unlike -G, the variable yields to the generator of a tree that already exists.
    CMAKE_GENERATOR=$generator cmake -S . -B "$dir" --log-level=WARNING \
        -DCMAKE_BUILD_TYPE=Release ${FAIRWAY_WERROR:+"-DFAIRWAY_WERROR=$FAIRWAY_WERROR"} "$@" >&2
}

# build_tree DIR TARGET [CMAKE_OPTION...]
build_tree() {
    local dir=$1 target=$2
    shift 2
    step "building $dir/"
    configure_tree "$dir" "$@"
    cmake --build "$dir" --target "$target" --parallel "$JOBS" >&2
}
