# shellcheck shell=bash
# Environments of conda-forge packages, kept in $CACHE and shared by all checkouts.
# Call their programs by path: on PATH, their h5cc and libraries would mislead CMake.

# conda_tool: prints the path of micromamba, mamba or conda, or fails if there is none.
conda_tool() {
    local tool
    for tool in "${MAMBA_EXE:-}" micromamba mamba "${CONDA_EXE:-}" conda; do
        type -P "$tool" && return
    done
    return 1
}

# conda_environment NAME PACKAGE...: prints the environment's folder, after creating it if need be.
# The folder is named after the list, so a changed list gets a new environment.
conda_environment() {
    local name=$1 prefix tool
    shift
    prefix=$CACHE/$name-$(sha256sum <<<"$*" | cut -c1-12)
    if [[ ! -e $prefix/.complete ]]; then
        tool=$(conda_tool) || die "micromamba, mamba or conda must be on PATH to install" \
            "these from conda-forge: $*"
        step "installing from conda-forge into $prefix: $*"
        rm -rf "$prefix"
        "$tool" create --yes --quiet --prefix "$prefix" --override-channels \
            --channel conda-forge "$@" >&2 || die "${tool##*/} could not create $prefix"
        touch "$prefix/.complete"
    fi
    echo "$prefix"
}

# python_environment: prints the folder of the Python that tests, linters and benchmarks use.
python_environment() {
    if [[ -n ${FAIRWAY_PYTHON_ENV:-} ]]; then
        echo "$FAIRWAY_PYTHON_ENV"
        return
    fi
    # The linters are pinned because their new releases find new faults in unchanged code.
    conda_environment python python=3.12 cloudpickle h5py matplotlib-base mypy=1.20 numpy pandas \
        pip polars pyarrow pytest pytest-xdist python-duckdb ruff=0.16 setuptools
}

# duckdb_install: puts DuckDB in $CACHE, where CMake looks for it. Fails if it cannot.
duckdb_install() {
    local headers=("$CACHE"/duckdb-header-*/.complete) tool url
    (conda_environment duckdb libduckdb=1.5.1) >/dev/null || return
    [[ -e ${headers[0]} ]] && return
    # The C interface is stable, so an old header serves. Naming the package by its address keeps
    # the solver from asking for the old library too.
    tool=$(conda_tool) || return
    url=$("$tool" search --json --override-channels --channel conda-forge libduckdb-devel=1.0.0 |
        grep -om1 '[a-z]*://[^"]*/libduckdb-devel-1\.0\.0-[^"]*') || [[ -n $url ]] || return
    (conda_environment duckdb-header "$url") >/dev/null
}
