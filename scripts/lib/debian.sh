# shellcheck shell=bash disable=SC2034  # The lists are for the scripts that source this file.
# The Debian packages that the project uses, and how they are installed.

BUILD_PACKAGES=(
    cmake gcc libc6-dev ninja-build pkg-config
    libarchive-dev libdeflate-dev libhdf5-dev libisal-dev libjansson-dev liblz4-dev
    libmicrohttpd-dev libopenmpi-dev libpcre2-dev libslurm-dev libsnappy-dev libxxhash-dev
    libyaml-dev libzstd-dev openmpi-bin unzip
)
UNIT_PACKAGES=(libcmocka-dev)
E2E_PACKAGES=(
    bzip2 chromium curl dpkg-dev environment-modules file git groff-base hdf5-tools iproute2
    libpmix-dev make man-db munge procps slurm-client slurmctld slurmd time xz-utils zip zsh zstd
)
FUZZ_PACKAGES=(clang libclang-rt-dev)
LINT_PACKAGES=(clang-format clang-tidy git shellcheck)
BENCH_PACKAGES=(strace time)

# debian_install PACKAGE...: installs those that are missing. On another system it does nothing,
# and CMake names what it cannot find.
debian_install() {
    command -v apt-get >/dev/null || return 0
    local package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
    for package; do
        [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0

    step "installing ${missing[*]}"
    if ((EUID != 0)); then
        command -v sudo >/dev/null ||
            die "there is no sudo here; as root, run: apt-get install ${missing[*]}"
        apt=(sudo "${apt[@]}")
    fi
    # One unreachable third-party source fails the update, though Debian's own lists arrived.
    "${apt[@]}" update >&2 || true
    "${apt[@]}" install -y --no-install-recommends -o DPkg::Lock::Timeout=120 "${missing[@]}" >&2
}
