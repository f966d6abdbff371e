# Debian packages for the scripts beside this one.
needed=()

# need PROGRAM PACKAGE
need() { command -v "$1" >/dev/null || needed+=("$2"); }

install_needed() {
    ((${#needed[@]})) || return 0
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends \
        "${needed[@]}" >/dev/null
}

as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }
